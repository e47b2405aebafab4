//! The keys of directives, and how people spell them.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Disallow,
    UserAgent,
    Allow,
    Sitemap,
    CrawlDelay,
    Host,
    CleanParam,
    Noindex,
    RequestRate,
    VisitTime,
    ContentSignal,
    ContentUsage,
    License,
    DisallowAiTraining,
    AllowAiTraining,
    Unknown,
}

impl Key {
    /// The known keys with their proper spelling, in the order of the enum.
    pub const KNOWN: [(Self, &str); 15] = [
        (Self::Disallow, "disallow"),
        (Self::UserAgent, "user-agent"),
        (Self::Allow, "allow"),
        (Self::Sitemap, "sitemap"),
        (Self::CrawlDelay, "crawl-delay"),
        (Self::Host, "host"),
        (Self::CleanParam, "clean-param"),
        (Self::Noindex, "noindex"),
        (Self::RequestRate, "request-rate"),
        (Self::VisitTime, "visit-time"),
        (Self::ContentSignal, "content-signal"),
        (Self::ContentUsage, "content-usage"),
        (Self::License, "license"),
        (Self::DisallowAiTraining, "disallowaitraining"),
        (Self::AllowAiTraining, "allowaitraining"),
    ];

    const MISSPELT: [(Self, &str); 8] = [
        (Self::UserAgent, "useragent"),
        (Self::UserAgent, "user agent"),
        (Self::Disallow, "dissallow"),
        (Self::Disallow, "dissalow"),
        (Self::Disallow, "disalow"),
        (Self::Disallow, "diasllow"),
        (Self::Disallow, "disallaw"),
        (Self::Sitemap, "site-map"),
    ];

    /// Returns the key that `text` spells, and whether it is misspelt.
    ///
    /// A key must match whole. A slip at its end is forgiven: `s`, `ed` or `l`, and then punctuation or space.
    pub(super) fn identify(text: &[u8]) -> (Self, bool) {
        let is_slip = |rest: &[u8]| {
            let has_no_letter = |tail: &[u8]| !String::from_utf8_lossy(tail).contains(char::is_alphanumeric);
            ["", "s", "ed", "l"].iter().filter_map(|ending| after(rest, ending)).any(has_no_letter)
        };
        let proper = Self::KNOWN.iter().map(|&(key, name)| (key, name, false));
        let mut spellings = proper.chain(Self::MISSPELT.iter().map(|&(key, name)| (key, name, true)));
        let found = spellings.find_map(|(key, name, is_misspelt)| match after(text, name)? {
            [] => Some((key, is_misspelt)),
            rest => is_slip(rest).then_some((key, true)),
        });
        found.unwrap_or((Self::Unknown, false))
    }

    /// Returns the key as Google's parser reads it, which looks only at how `text` starts.
    pub(super) fn by_prefix(text: &[u8]) -> Self {
        let mut spellings = Self::KNOWN.iter().chain(&Self::MISSPELT);
        spellings.find(|(_, name)| after(text, name).is_some()).map_or(Self::Unknown, |&(key, _)| key)
    }

    /// The key and its length, for the nine lines in ten that open with a usual spelling and a colon.
    #[inline(always)]
    pub(super) fn usual(line: &[u8]) -> Option<(Self, usize)> {
        let line = line.first_chunk::<16>()?;
        let opens = |key, spelling: &str| line.starts_with(spelling.as_bytes()).then_some((key, spelling.len() - 1));
        opens(Self::Disallow, "Disallow:")
            .or_else(|| opens(Self::UserAgent, "User-agent:"))
            .or_else(|| opens(Self::Allow, "Allow:"))
            .or_else(|| opens(Self::Sitemap, "Sitemap:"))
            .or_else(|| opens(Self::CrawlDelay, "Crawl-delay:"))
    }

    pub fn name(self) -> &'static str {
        Self::KNOWN.get(self as usize).map_or("", |(_, name)| name)
    }
}

/// What follows `start` in `text`, if `text` begins with it in any letter case.
fn after<'t>(text: &'t [u8], start: &str) -> Option<&'t [u8]> {
    let (head, rest) = text.split_at_checked(start.len())?;
    head.eq_ignore_ascii_case(start.as_bytes()).then_some(rest)
}
