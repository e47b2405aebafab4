//! Every kind of violation. The tables, `list violations`, `explain` and the docs page all come from here.

/// What a violation offends against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Rfc9309,
    FirstMatch,
    Mistake,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Rfc9309, Self::FirstMatch, Self::Mistake];

    pub fn name(self) -> &'static str {
        ["rfc9309", "first-match", "mistake"][self as usize]
    }

    pub fn meaning(self) -> &'static str {
        ["breaks the standard", "breaks the original record format", "legal, but probably not meant"][self as usize]
    }
}

pub struct Description {
    /// Ids are cited, so they never change.
    pub id: &'static str,
    pub class: Class,
    pub definition: &'static str,
    pub reason: &'static str,
    /// In both examples, `\xNN` stands for one byte.
    pub bad: &'static str,
    pub good: &'static str,
    pub fix: &'static str,
}

macro_rules! registry {
    ($($name:ident { $($field:ident: $value:expr,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Violation { $($name),* }

        impl Violation {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn describe(self) -> &'static Description {
                match self { $(Self::$name => &Description { $($field: $value),* }),* }
            }
        }
    };
}

registry! {
    HtmlPage {
        id: "html-page",
        class: Class::Rfc9309,
        definition: "The body has no group, and its first byte after a byte-order mark and white space is `<`. No \
            other violation is counted in such a body.",
        reason: "Crawlers find no rules in a web page, so everything is allowed.",
        bad: "<!doctype html>\n<title>Home</title>",
        good: "User-agent: *\nDisallow:",
        fix: "Serve a text file at /robots.txt, or answer 404.",
    }
    WrongContentType {
        id: "wrong-content-type",
        class: Class::Rfc9309,
        definition: "The capture has a Content-Type, and its media type is not `text/plain`.",
        reason: "The standard requires text/plain, and some crawlers drop other types.",
        bad: "Content-Type: text/html",
        good: "Content-Type: text/plain; charset=utf-8",
        fix: "Serve the file as text/plain.",
    }
    InvalidUtf8 {
        id: "invalid-utf8",
        class: Class::Rfc9309,
        definition: "A line, comment included, is not valid UTF-8.",
        reason: "Paths in another encoding match no URL that a crawler requests.",
        bad: "User-agent: *\nDisallow: /caf\\xE9",
        good: "User-agent: *\nDisallow: /café",
        fix: "Save the file as UTF-8.",
    }
    Utf16 {
        id: "utf16",
        class: Class::Rfc9309,
        definition: "The body starts with a UTF-16 byte-order mark.",
        reason: "Most crawlers, Google's among them, find no rules in it.",
        bad: "\\xFF\\xFEU\\x00s\\x00e\\x00r\\x00",
        good: "User-agent: *\nDisallow: /a",
        fix: "Save the file as UTF-8.",
    }
    ControlCharacter {
        id: "control-character",
        class: Class::Rfc9309,
        definition: "A line holds a NUL byte, or holds a control character other than a tab before its comment.",
        reason: "The grammar has no place for it, and crawlers cut or drop the line.",
        bad: "User-agent: *\nDisallow: /a\\x1B",
        good: "User-agent: *\nDisallow:\t/a",
        fix: "Remove the character.",
    }
    UnparsableLine {
        id: "unparsable-line",
        class: Class::Rfc9309,
        definition: "A line with text has an empty key, or has no colon and is not exactly two words.",
        reason: "Crawlers ignore the line.",
        bad: "User-agent: *\nDisallow: /a\nkeep out of here",
        good: "User-agent: *\nDisallow: /a\n# keep out of here",
        fix: "Write it as `key: value`, or start it with `#`.",
    }
    MissingColon {
        id: "missing-colon",
        class: Class::Rfc9309,
        definition: "A known key and its value are separated by white space alone.",
        reason: "Strict crawlers ignore the line.",
        bad: "User-agent: *\nDisallow /a",
        good: "User-agent: *\nDisallow : /a",
        fix: "Put a colon after the key.",
    }
    MisspeltKey {
        id: "misspelt-key",
        class: Class::Rfc9309,
        definition: "A key is a common misspelling of a known key, or is a known key followed by `s`, `ed`, `l` or \
            punctuation.",
        reason: "Strict crawlers ignore the line.",
        bad: "User-agent: *\nDisalow: /a",
        good: "User-agent: *\nDISALLOW: /a",
        fix: "Correct the spelling.",
    }
    EmptyAgent {
        id: "empty-agent",
        class: Class::Rfc9309,
        definition: "A User-agent line has no value.",
        reason: "Its group applies to no one.",
        bad: "User-agent:\nDisallow: /a",
        good: "User-agent: *\nDisallow: /a",
        fix: "Name a crawler, or write `*`.",
    }
    AgentNotAToken {
        id: "agent-not-a-token",
        class: Class::Rfc9309,
        definition: "A User-agent value is not `*`, and holds something other than letters, digits, `-` and `_`.",
        reason: "Crawlers cut such names in different places, so the group may miss its target.",
        bad: "User-agent: ExampleBot/2.1\nDisallow: /a",
        good: "User-agent: Example_Bot-News\nDisallow: /a",
        fix: "Give the product token alone, one per line.",
    }
    DigitInAgent {
        id: "digit-in-agent",
        class: Class::Rfc9309,
        definition: "A User-agent value holds a digit and has no other fault.",
        reason: "The grammar allows no digits, and Google's parser cuts the name at the first one.",
        bad: "User-agent: MJ12bot\nDisallow: /a",
        good: "User-agent: ExampleBot\nDisallow: /a",
        fix: "Keep it if the crawler documents this name; strict parsers will not match it.",
    }
    RuleOutsideGroup {
        id: "rule-outside-group",
        class: Class::Rfc9309,
        definition: "An Allow or Disallow line comes before the first User-agent line.",
        reason: "It applies to no one.",
        bad: "Disallow: /a\nUser-agent: *\nDisallow: /b",
        good: "User-agent: *\nDisallow: /a\nDisallow: /b",
        fix: "Put a User-agent line above it.",
    }
    PatternNotAPath {
        id: "pattern-not-a-path",
        class: Class::Rfc9309,
        definition: "A pattern starts with neither `/` nor `*`, and is not an absolute URL.",
        reason: "It matches nothing, because every path starts with `/`.",
        bad: "User-agent: *\nDisallow: admin/",
        good: "User-agent: *\nDisallow: *.pdf",
        fix: "Start the pattern with `/`.",
    }
    PatternIsUrl {
        id: "pattern-is-url",
        class: Class::Rfc9309,
        definition: "A pattern is an absolute http or https URL.",
        reason: "It matches nothing, because patterns are compared with the path alone.",
        bad: "User-agent: *\nDisallow: https://example.com/a",
        good: "User-agent: *\nDisallow: /go?to=https://example.com/a",
        fix: "Give the path alone.",
    }
    SpaceInPattern {
        id: "space-in-pattern",
        class: Class::Rfc9309,
        definition: "A pattern holds a space or a tab.",
        reason: "Google's parser matches nothing with it, and no crawler reads it as a list.",
        bad: "User-agent: *\nDisallow: /a /b",
        good: "User-agent: *\nDisallow: /a%20b  # one path",
        fix: "Give one path per line, and write a space as `%20`.",
    }
    NoDisallow {
        id: "no-disallow",
        class: Class::FirstMatch,
        definition: "The file has a known directive but no Disallow line.",
        reason: "The record format requires at least one.",
        bad: "User-agent: *\nAllow: /",
        good: "User-agent: *\nDisallow:",
        fix: "Add an empty `Disallow:` to allow everything.",
    }
    RepeatedWildcard {
        id: "repeated-wildcard",
        class: Class::FirstMatch,
        definition: "More than one record is for `User-agent: *`. Each after the first is counted.",
        reason: "Crawlers that follow the record format read only the first.",
        bad: "User-agent: *\nDisallow: /a\n\nUser-agent: *\nDisallow: /b",
        good: "User-agent: *\nDisallow: /a\nDisallow: /b",
        fix: "Merge the records.",
    }
    RecordsNotSeparated {
        id: "records-not-separated",
        class: Class::FirstMatch,
        definition: "A User-agent line follows a group's rule with no blank line between them.",
        reason: "Crawlers that split records at blank lines may read the two as one.",
        bad: "User-agent: A\nDisallow: /a\nUser-agent: B\nDisallow: /b",
        good: "User-agent: A\nDisallow: /a\n\nUser-agent: B\nDisallow: /b",
        fix: "Put a blank line before the User-agent line.",
    }
    BlankLineInRecord {
        id: "blank-line-in-record",
        class: Class::FirstMatch,
        definition: "A blank line stands inside a group, above one of its rules. The first rule after the blank line is counted.",
        reason: "In the record format, rules after a blank line belong to no one.",
        bad: "User-agent: *\n\nDisallow: /a",
        good: "User-agent: *\n# note\nDisallow: /a",
        fix: "Remove the blank line, or put `#` on it.",
    }
    ShadowedRule {
        id: "shadowed-rule",
        class: Class::FirstMatch,
        definition: "A rule never takes effect for a crawler that obeys the first matching rule, although it wins under the \
            standard. That is so when the first earlier rule of its record that covers all its paths says the opposite, \
            and this rule is longer than that one or is an Allow of the same length.",
        reason: "So the same file gives different crawlers different answers.",
        bad: "User-agent: *\nDisallow: /shop/\nAllow: /shop/map",
        good: "User-agent: *\nAllow: /shop/map\nDisallow: /shop/",
        fix: "Move the more specific rule up.",
    }
    ByteOrderMark {
        id: "byte-order-mark",
        class: Class::Mistake,
        definition: "The body starts with a UTF-8 byte-order mark, whole or partial.",
        reason: "Some parsers take it for part of the first key and lose the first group.",
        bad: "\\xEF\\xBB\\xBFUser-agent: *\nDisallow: /a",
        good: "User-agent: *\nDisallow: /a",
        fix: "Save the file as UTF-8 without a mark.",
    }
    TooLarge {
        id: "too-large",
        class: Class::Mistake,
        definition: "The body has more than 512,000 bytes.",
        reason: "Crawlers may ignore the rest.",
        bad: "(512,001 bytes)",
        good: "(512,000 bytes)",
        fix: "Use wildcards or shorter prefixes in place of long lists.",
    }
    LineTooLong {
        id: "line-too-long",
        class: Class::Mistake,
        definition: "A line has more than 16,663 bytes.",
        reason: "Google's parser ignores the rest of the line.",
        bad: "(a line of 16,664 bytes)",
        good: "(a line of 16,663 bytes)",
        fix: "Shorten or split the line.",
    }
    UnicodeSpace {
        id: "unicode-space",
        class: Class::Mistake,
        definition: "A line holds a non-ASCII or zero-width space before its comment.",
        reason: "It looks like a space but is part of the key or value.",
        bad: "User-agent: *\nDisallow:\\xC2\\xA0/a",
        good: "User-agent: *\nDisallow: /é",
        fix: "Replace it with an ordinary space.",
    }
    FusedGroups {
        id: "fused-groups",
        class: Class::Mistake,
        definition: "Some User-agent lines are followed by a line that is no rule, such as a Crawl-delay, and then by another \
            User-agent line with rules.",
        reason: "It looks like two groups, but only an Allow or Disallow line ends a list of names. So the earlier names \
            get these rules too.",
        bad: "User-agent: *\nCrawl-delay: 5\n\nUser-agent: A\nDisallow: /",
        good: "User-agent: *\nCrawl-delay: 5\nDisallow:\n\nUser-agent: A\nDisallow: /",
        fix: "Add an empty `Disallow:` to the group above.",
    }
    AgentWithoutRules {
        id: "agent-without-rules",
        class: Class::Mistake,
        definition: "The last group has no Allow or Disallow line.",
        reason: "Its agents may fetch everything, and no longer obey `*`.",
        bad: "User-agent: *\nDisallow: /a\n\nUser-agent: A",
        good: "User-agent: *\nDisallow: /a\n\nUser-agent: A\nDisallow:",
        fix: "Give the group a rule, or remove it.",
    }
    ContradictoryRules {
        id: "contradictory-rules",
        class: Class::Mistake,
        definition: "The groups that apply to one name both allow and disallow the same pattern, once escapes are normalised. \
            The later rule is counted.",
        reason: "The standard lets Allow win, and other crawlers take the first.",
        bad: "User-agent: *\nDisallow: /a\nAllow: /a",
        good: "User-agent: A\nDisallow: /a\n\nUser-agent: B\nAllow: /a",
        fix: "Remove one of the two.",
    }
    DuplicateRule {
        id: "duplicate-rule",
        class: Class::Mistake,
        definition: "A rule is the same as an earlier rule in its group, once escapes are normalised.",
        reason: "It has no effect, and often stands where another path was meant.",
        bad: "User-agent: *\nDisallow: /a\nDisallow: /a",
        good: "User-agent: *\nDisallow: /a\nDisallow: /A",
        fix: "Remove the repeat.",
    }
    DollarInsidePattern {
        id: "dollar-inside-pattern",
        class: Class::Mistake,
        definition: "A pattern holds `$` before its last byte.",
        reason: "Only a final `$` marks the end; elsewhere it is an ordinary character.",
        bad: "User-agent: *\nDisallow: /*.php$?id",
        good: "User-agent: *\nDisallow: /*.php$",
        fix: "Move it to the end, or write `%24`.",
    }
    BadPercentEscape {
        id: "bad-percent-escape",
        class: Class::Mistake,
        definition: "A pattern holds `%` without two hex digits after it.",
        reason: "Crawlers disagree on what it matches.",
        bad: "User-agent: *\nDisallow: /100%",
        good: "User-agent: *\nDisallow: /100%25",
        fix: "Write a percent sign as `%25`.",
    }
    UnknownDirective {
        id: "unknown-directive",
        class: Class::Mistake,
        definition: "A key is none of User-agent, Allow, Disallow, Sitemap, Crawl-delay, Host, Clean-param, Noindex, \
            Request-rate, Visit-time, Content-Signal, Content-Usage, License, DisallowAITraining and AllowAITraining.",
        reason: "Crawlers ignore the line.",
        bad: "User-agent: *\nDisallow: /a\nBlock: /b",
        good: "User-agent: *\nDisallow: /a\nHost: example.com",
        fix: "Use a known key, or start the line with `#`.",
    }
    BadCrawlDelay {
        id: "bad-crawl-delay",
        class: Class::Mistake,
        definition: "A Crawl-delay is not digits with at most one decimal point.",
        reason: "Crawlers ignore it or misread it.",
        bad: "User-agent: *\nDisallow:\nCrawl-delay: 10s",
        good: "User-agent: *\nDisallow:\nCrawl-delay: 0.5",
        fix: "Give a plain number of seconds.",
    }
    BadSitemap {
        id: "bad-sitemap",
        class: Class::Mistake,
        definition: "A Sitemap is not an absolute http or https URL, or holds a space.",
        reason: "Crawlers do not resolve relative addresses here.",
        bad: "Sitemap: /sitemap.xml",
        good: "Sitemap: https://example.com/sitemap.xml",
        fix: "Give the full URL.",
    }
    BadSignal {
        id: "bad-signal",
        class: Class::Mistake,
        definition: "A Content-Signal has an unknown key or value, a Content-Usage is not a valid dictionary or gives \
            a known key a value other than `y` and `n`, a License is not an absolute URL, or the value of a \
            DisallowAITraining or AllowAITraining is not a path.",
        reason: "The preference counts as unstated.",
        bad: "User-agent: *\nContent-Signal: ai-train=never\nDisallow:",
        good: "User-agent: *\nContent-Signal: ai-train=no\nDisallow:",
        fix: "Use the keys and values of the signal's specification.",
    }
}
