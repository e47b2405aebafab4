//! Decides what a snapshot may forget.

use crate::{
    corpus::{BodyStore, Outcome, StoredCapture},
    robots::Robots,
    time::Time,
};

/// Drops a revisit once the same sighting is there with its body.
pub(super) fn drop_resolved_revisits(history: &mut Vec<StoredCapture>) {
    if history.iter().all(|capture| capture.is_complete) {
        return;
    }
    let identity =
        |capture: &StoredCapture| (capture.sighting.rank(), capture.sighting.source, capture.sighting.links.copied());
    let resolved: hashbrown::HashSet<_> = history.iter().filter(|capture| capture.is_complete).map(identity).collect();
    history.retain(|capture| {
        capture.is_complete || !capture.response().needs_original() || !resolved.contains(&identity(capture))
    });
}

/// Drops the captures before `since` that no question about that time or a later one needs.
///
/// Such a question can reach back to the newest capture, to the last known answer, and to the last answer that is not doubtful.
pub(super) fn keep_since(history: &mut Vec<StoredCapture>, since: Time, bodies: &BodyStore) {
    let old = history.partition_point(|capture| capture.sighting.rank() < since);
    let (mut is_needed, mut robots) = (vec![false; old], Robots::default());
    let (mut has_complete, mut has_known) = (false, false);
    for (index, capture) in history[..old].iter().enumerate().rev() {
        is_needed[index] = index + 1 == old;
        let response = capture.response();
        if !capture.is_complete {
            continue;
        }
        is_needed[index] |= !std::mem::replace(&mut has_complete, true);
        // Whether a redirect is a known answer depends on its target, so all that are not surely superseded are kept.
        if response.is_redirect() {
            is_needed[index] = true;
            continue;
        }
        let outcome = response.body.map_or(Outcome::of_failure(&response), |body| {
            robots.parse(&bodies.bytes(&body), &[]);
            Outcome::of_file(&robots)
        });
        let is_trusted = !outcome.is_gap() && outcome != Outcome::Forbidden && !outcome.is_empty_or_html(&robots);
        is_needed[index] |= is_trusted || !outcome.is_gap() && !std::mem::replace(&mut has_known, true);
        if is_trusted {
            break;
        }
    }
    let mut is_needed = is_needed.into_iter();
    history.retain(|_| is_needed.next().unwrap_or(true));
}
