//! The manual page and the reference page of the options, which are made from the declarations of the arguments.

use clap::{Arg, Command, CommandFactory};

use super::args::{Arguments, STATUSES};

const INTRODUCTION: &str = "# Options

<!-- Written by `robocensus list options` from the files in src/cli. Edit those. -->

This page has the same text as `--help`. [Commands](commands.md) says what each command does.
";

fn program() -> Command {
    let mut program = Arguments::command().disable_help_subcommand(true);
    program.build();
    program
}

/// Returns one page with a section for each command.
pub fn manual() -> std::io::Result<Vec<u8>> {
    let (program, mut page) = (program(), Vec::new());
    let front = clap_mangen::Man::new(program.clone());
    front.render_title(&mut page)?;
    front.render_name_section(&mut page)?;
    front.render_synopsis_section(&mut page)?;
    for command in program.get_subcommands() {
        let (man, mut section) = (clap_mangen::Man::new(command.clone()), Vec::new());
        man.render_synopsis_section(&mut section)?;
        man.render_description_section(&mut section)?;
        man.render_options_section(&mut section)?;
        let section = String::from_utf8_lossy(&section).replace(".SH ", ".SS ");
        page.extend(format!(".SH \"ROBOCENSUS {}\"\n{section}", command.get_name().to_uppercase()).bytes());
    }
    page.extend(format!(".SH \"EXIT STATUS\"\n{STATUSES}\n").bytes());
    Ok(page)
}

/// One row of the page: an option with one meaning, and the commands that take it.
struct OptionRow<'a> {
    heading: &'a str,
    usage: String,
    meaning: String,
    commands: Vec<&'a str>,
}

/// Returns Markdown in which each option stands once, under the heading that it has in `--help`.
pub fn options_page() -> String {
    let (program, mut rows) = (program(), Vec::<OptionRow>::new());
    for command in program.get_subcommands() {
        for option in command.get_arguments().filter(|it| !it.is_hide_set() && it.get_id() != "help") {
            let (usage, meaning) = (usage(option), meaning(option));
            if let Some(row) = rows.iter_mut().find(|row| row.usage == usage && row.meaning == meaning) {
                row.commands.push(command.get_name());
            } else {
                let heading = option.get_help_heading().unwrap_or("General");
                let place = rows.iter().rposition(|row| row.heading == heading).map_or(rows.len(), |last| last + 1);
                rows.insert(place, OptionRow { heading, usage, meaning, commands: vec![command.get_name()] });
            }
        }
    }
    let mut page = String::from(INTRODUCTION);
    for section in rows.chunk_by(|a, b| a.heading == b.heading) {
        page += &format!("\n## {}\n\n| Option | Commands | Meaning |\n|---|---|---|\n", section[0].heading);
        page.extend(
            section.iter().map(|row| format!("| `{}` | {} | {} |\n", row.usage, row.commands.join(", "), row.meaning)),
        );
    }
    page
}

fn usage(option: &Arg) -> String {
    option.to_string().replace(['<', '>'], "").replace('|', "\\|")
}

fn meaning(option: &Arg) -> String {
    let mut text = format!("{}.", option.get_help().map(ToString::to_string).unwrap_or_default().replace('*', "\\*"));
    if option.get_action().takes_values() {
        let choices: Vec<_> =
            option.get_possible_values().iter().map(|value| format!("`{}`", value.get_name())).collect();
        if !choices.is_empty() && !option.is_hide_possible_values_set() {
            text += &format!(" The choices are {}.", choices.join(", "));
        }
        text.extend(option.get_default_values().iter().map(|value| format!(" The default is `{}`.", value.display())));
    }
    text
}
