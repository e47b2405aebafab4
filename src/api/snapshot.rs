//! Lookups in a snapshot, for a crawler or a pipeline that asks about its URLs itself.

use std::{
    ffi::OsString,
    slice,
    sync::Arc,
    time::{Duration, SystemTime},
};

use anyhow::Result;
use parking_lot::{Mutex, RwLock};

use super::answers::{Answers, Permission, PermissionJudge, Retention, RetentionJudge};
use crate::{
    analysis::{
        Per,
        lookup::{Judge, UrlLookup},
    },
    commands::{AgentOptions, Context, Control, ReadOptions, Resources, Sources, TimeOptions},
    corpus::{Lookup, Timeframe},
    evaluate::KeepOptions,
    io::ReadContext,
    robots::Dialect,
    time::{self, Time},
};

/// Each list of agents has caches of its own, so only this many are kept.
const MOST_AGENT_LISTS: usize = 4;

/// How a [`Snapshot`] judges. Each field means what the option of that name means for `scan`.
#[derive(Clone, Debug, Default)]
pub struct SnapshotOptions {
    /// How files are read.
    pub dialect: Dialect,
    /// Which other origins may answer for one that was not captured. The default is none for a crawler, and those of the
    /// same site for a data set.
    pub per: Option<Per>,
    /// Only captures up to this time count.
    pub as_of: Option<SystemTime>,
    /// An older answer is unknown.
    pub max_age: Option<Duration>,
    /// An origin that ends in a gap is judged by its last known answer. For a data set that is always so.
    pub last_known: bool,
    /// The bytes that caches may take. The default is 2 GiB.
    pub memory: Option<usize>,
}

/// A snapshot that answers about any URL. It reads only the parts that it needs, and threads may share it.
///
/// Agents are names or sets, as for `--agent`. Text that is no URL is answered as unknown.
///
/// ```
/// use robocensus::{KeepOptions, Reason, Snapshot};
///
/// let snapshot = Snapshot::open("datasets/sample/dumps")?;
/// assert_eq!(snapshot.can_fetch("https://news.example/story", &["GPTBot"])?, Some(false));
/// let answers = snapshot.keep(&["https://news.example/", "no URL"], &["@training"], KeepOptions::default())?;
/// assert_eq!(answers.iter().map(|it| it.reason).collect::<Vec<_>>(), [Reason::Disallowed, Reason::Unknown]);
/// # Ok::<(), robocensus::Error>(())
/// ```
pub struct Snapshot {
    input: OsString,
    options: SnapshotOptions,
    io: Arc<ReadContext>,
    /// The corpus as a crawler sees it, and as a data set does, which needs its history too.
    corpora: Mutex<[Option<Arc<Lookup>>; 2]>,
    agent_lists: RwLock<Vec<Arc<AgentList>>>,
}

struct AgentList {
    asked: Vec<String>,
    is_for_data: bool,
    names: Arc<[String]>,
    urls: UrlLookup,
}

impl Snapshot {
    /// Opens a snapshot, or a folder of shards. A dump will do too, but is read whole first.
    pub fn open(input: impl Into<OsString>) -> Result<Self> {
        Self::open_with(input, SnapshotOptions::default())
    }

    /// Does the same with other options.
    pub fn open_with(input: impl Into<OsString>, options: SnapshotOptions) -> Result<Self> {
        let resources = Resources { memory: options.memory, ..Resources::default() };
        let io = Context::without_results(&ReadOptions::default(), &resources, &Control::default())?.io;
        let snapshot =
            Self { input: input.into(), options, io, corpora: Mutex::default(), agent_lists: RwLock::default() };
        snapshot.corpus(false).map(|_| snapshot)
    }

    fn corpus(&self, is_for_data: bool) -> Result<Arc<Lookup>> {
        let SnapshotOptions { as_of, max_age, last_known, .. } = self.options;
        let max_age = max_age.map(|age| Time::try_from(age.as_micros()).unwrap_or(Time::MAX));
        let usual = TimeOptions { as_of: as_of.map(time::of_system), max_age, last_known }.timeframe();
        let held = &mut self.corpora.lock()[usize::from(is_for_data && !usual.needs_history())];
        if let Some(corpus) = held {
            return Ok(corpus.clone());
        }
        let context =
            Context { io: self.io.clone(), resources: &Resources::default(), reading: &ReadOptions::default() };
        let timeframe = Timeframe { looks_back: usual.looks_back || is_for_data, ..usual };
        let corpus =
            Sources::find(slice::from_ref(&self.input), &[], None, &self.io.client)?.look_up(&context, timeframe)?;
        Ok(held.insert(corpus.into()).clone())
    }

    #[inline]
    fn known_list(&self, agents: &[impl AsRef<str>], is_for_data: bool) -> Option<Arc<AgentList>> {
        let is_same = |it: &&Arc<AgentList>| {
            it.is_for_data == is_for_data && it.asked.iter().eq(agents.iter().map(AsRef::as_ref))
        };
        self.agent_lists.read().iter().find(is_same).cloned()
    }

    fn list(&self, agents: &[impl AsRef<str>], is_for_data: bool) -> Result<Arc<AgentList>> {
        if let Some(list) = self.known_list(agents, is_for_data) {
            return Ok(list);
        }
        if agents.is_empty() {
            return Err(crate::error::usage!("no agent is given: name a crawler, or a set such as @training"));
        }
        let asked: Vec<String> = agents.iter().map(|name| name.as_ref().into()).collect();
        let options =
            AgentOptions { names: asked.clone(), dialects: vec![self.options.dialect], ..AgentOptions::default() };
        let (questions, usual) = (options.questions(&self.io)?, if is_for_data { Per::Site } else { Per::Origin });
        let names = questions.agents.iter().map(|agent| agent.name.clone()).collect();
        let urls = UrlLookup::new(
            self.corpus(is_for_data)?,
            &self.io.runtime,
            questions,
            self.options.per.unwrap_or(usual),
            is_for_data,
        );
        let (list, mut lists) = (Arc::new(AgentList { asked, is_for_data, names, urls }), self.agent_lists.write());
        lists.insert(0, list.clone());
        lists.truncate(MOST_AGENT_LISTS);
        Ok(list)
    }

    /// Whether all of `agents` may fetch `url`, as `scan` decides it. `None` means that it is unknown.
    pub fn can_fetch(&self, url: &str, agents: &[impl AsRef<str>]) -> Result<Option<bool>> {
        let list = self.list(agents, false)?;
        list.urls.origin_of(url.as_bytes()).map(|found| list.is_allowed(found))
    }

    /// Gives the answer of `can_fetch` if that needs no reading, and so will not block.
    #[doc(hidden)]
    #[inline]
    pub fn can_fetch_at_once(&self, url: &str, agents: &[impl AsRef<str>]) -> Option<Option<bool>> {
        let list = self.known_list(agents, false)?;
        list.urls.remembered(url.as_bytes()).map(|found| list.is_allowed(found))
    }

    /// Lets the workers begin on a call about this many URLs, while its caller is still gathering them.
    #[doc(hidden)]
    pub fn prepare_for(&self, urls: usize, is_for_data: bool) -> Result<()> {
        let corpus = self.corpus(is_for_data)?;
        self.io.runtime.workers.pool.spawn(move || corpus.load_targets(urls));
        Ok(())
    }

    /// Does the same for many URLs, on all cores, and says why.
    pub fn check(&self, urls: &[impl AsRef<[u8]> + Sync], agents: &[impl AsRef<str>]) -> Result<Answers<Permission>> {
        let list = self.list(agents, false)?;
        let answers = list.urls.answer_all(
            urls.len(),
            |index| urls[index].as_ref(),
            |it| PermissionJudge::new(it, list.urls.questions()),
        )?;
        Ok(Answers { agents: list.names.clone(), answers, runtime: self.io.runtime.clone() })
    }

    /// Whether a data set may keep the documents from `urls`, as `filter` decides it.
    pub fn keep(
        &self,
        urls: &[impl AsRef<[u8]> + Sync],
        agents: &[impl AsRef<str>],
        options: KeepOptions,
    ) -> Result<Answers<Retention>> {
        let list = self.list(agents, true)?;
        let answers = list.urls.answer_all(
            urls.len(),
            |index| urls[index].as_ref(),
            |it| RetentionJudge::new(it, list.urls.questions(), options),
        )?;
        Ok(Answers { agents: list.names.clone(), answers, runtime: self.io.runtime.clone() })
    }
}

impl AgentList {
    #[inline]
    fn is_allowed(&self, (origin, rest): (crate::analysis::lookup::OriginAnswer, &[u8])) -> Option<bool> {
        let mut judge = PermissionJudge::new(origin, self.urls.questions());
        judge.try_url(rest);
        judge.is_allowed()
    }
}
