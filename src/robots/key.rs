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
    Unknown,
}

impl Key {
    /// The known keys with their proper spelling, in the order of the enum.
    pub const KNOWN: [(Self, &str); 13] = [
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

    /// The key that `text` starts with, and whether `text` is anything but its proper spelling.
    pub(super) fn identify(text: &[u8]) -> (Self, bool) {
        let opens = |name: &str| text.get(..name.len()).is_some_and(|head| head.eq_ignore_ascii_case(name.as_bytes()));
        if let Some(&(key, name)) = Self::KNOWN.iter().find(|(_, name)| opens(name)) {
            return (key, name.len() != text.len());
        }
        Self::MISSPELT.iter().find(|(_, name)| opens(name)).map_or((Self::Unknown, false), |&(key, _)| (key, true))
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
