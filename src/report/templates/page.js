// Lets a reader sort any table by a heading, and search a long one.
for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0];
  const headings = [...table.tHead.rows[0].cells];
  const sortBy = (heading, column) => {
    const isNumeric = heading.className === "number";
    const wasFalling = heading.ariaSort ? heading.ariaSort === "descending" : !isNumeric;
    const text = (row) => row.cells[column].textContent.replaceAll(isNumeric ? "," : "", "");
    const order = new Intl.Collator("en", { numeric: true });
    headings.forEach((other) => (other.ariaSort = null));
    heading.ariaSort = wasFalling ? "ascending" : "descending";
    [...body.rows].sort((a, b) => order.compare(text(a), text(b)) * (wasFalling ? 1 : -1)).forEach((row) => body.append(row));
  };
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.textContent = heading.textContent;
    button.onclick = () => sortBy(heading, column);
    heading.replaceChildren(button);
  });
  if (body.rows.length > 12) {
    const search = Object.assign(document.createElement("input"), { type: "search", placeholder: "Search", ariaLabel: "Search" });
    search.oninput = () => {
      for (const row of body.rows) row.hidden = !row.textContent.toLowerCase().includes(search.value.toLowerCase());
    };
    table.parentElement.before(search);
  }
}
// What is folded would otherwise be missing on paper.
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
