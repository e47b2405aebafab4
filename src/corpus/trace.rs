//! Looks up one host, and follows its redirects, without a pass over the corpus.

use std::sync::Arc;

use anyhow::Result;

use super::{
    Corpus, Ending, Outcome, Stored,
    redirects::{Step, step},
};
use crate::{
    address::{
        Address,
        key::{self, Variant},
    },
    sort::{Slice, Workspace},
    text::printable,
};

/// One fetch in a chain.
#[derive(serde::Serialize)]
pub struct Hop {
    pub url: String,
    /// Both are none if the corpus lacks this URL.
    pub status: Option<u16>,
    pub source: Option<String>,
}

impl Corpus {
    /// Follows one chain, reading only the blocks on its way, and shows `end` where it ends.
    pub fn trace<T>(
        &mut self,
        start: &Address,
        workspace: &Arc<Workspace>,
        end: impl FnOnce(Vec<Hop>, &Ending) -> T,
    ) -> Result<T> {
        let (mut chain, mut address) = (Vec::<Hop>::new(), start.clone().into_owned());
        loop {
            let mut key = Vec::new();
            key::push_capture(&address, &mut key);
            let group = key::group(&key);
            let slice = Slice::of_prefix(&self.captures, group);
            let captures = slice.records(0)?;
            if self.has_revisits && captures.iter().any(|record| Stored::of(record).needs_original()) {
                self.prepare(workspace)?;
                continue;
            }
            let variant = key::after(group, &key).0;
            let capture = match chain.len() {
                0 => self.winner(&captures.iter().filter(|record| record.key() == key).copied().collect::<Vec<_>>()),
                _ => self.answer(&address, variant, group, &captures),
            };
            let (status, url) = (chain.last().and_then(|hop| hop.status), printable(address.to_string().as_bytes()));
            chain.push(Hop {
                url,
                status: capture.map(|it| it.status),
                source: capture.map(|it| printable(it.source)),
            });
            let lost = status.map_or(Ending::dead(0, Outcome::NotCaptured), |status| {
                Ending::dead(status, Outcome::RedirectUnresolved)
            });
            match capture.map_or(Step::End(lost), |capture| step(&address, &capture, chain.len() - 1)) {
                Step::End(ending) => return Ok(end(chain, &ending)),
                Step::To(target) => address = target.into_owned(),
            }
        }
    }

    /// The origins of `host` that the corpus has a robots.txt capture of.
    pub fn variants_of(&self, host: &[u8]) -> Result<Vec<Variant>> {
        let group = [host, &[0]].concat();
        let slice = Slice::of_prefix(&self.captures, &group);
        let captures = slice.records(0)?;
        Ok(self.fetches(&group, &captures, &[]).map(|fetch| fetch.variant).collect())
    }
}
