//! Reusing the results of an earlier run.
//!
//! The early or late result of a function follows from three things: what its task starts from, the declarations and
//! metadata that this leads to, and what it is told of its callees. A digest of the first two is the key under which the
//! result is kept, with a [transcript](crate::transcript) of the third. If that can be replayed, the task is skipped. A
//! callee's revision is a digest of its result, so a change stops spreading at a result that comes out the same.
//!
//! The read phase and the passes on the whole module always run. An early key covers the body as they leave it. A late
//! key covers the early result and the decisions that were applied to it, which is quicker than reading the body again.

#[macro_use]
mod codec;

mod body;
mod digests;
mod forms;
mod store;

use midge_analysis::Analyses;
use midge_analysis::prover::Contract;
use midge_ir::{Function, Global, Module};
use midge_transforms::Context;
use midge_transforms::Decisions;
use rayon::prelude::*;

pub use store::Cache;

use crate::pipeline::Phase;
use crate::progress::Progress;
use crate::results::{EarlyResult, View};
use crate::runner::Runner;
use crate::transcript::{Recorder, Revision, Transcript};
use codec::{Reader, Writer};
use digests::{Digests, Handle};
use store::Section;

/// A hash that is long enough never to be shared by accident.
type Digest = u128;

fn digest(bytes: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

fn combine<const COUNT: usize>(parts: &[Digest; COUNT]) -> Digest {
    digest(parts.map(Digest::to_le_bytes).as_flattened())
}

structs!(Progress { settled, is_exempt, is_compact });

/// Runs the tasks of one phase, or takes their results from the cache if there is one.
pub(crate) struct Tasks<'a> {
    runner: &'a Runner,
    phase: Phase,
    session: Option<Session<'a>>,
}

struct Session<'a> {
    cache: &'a Cache,
    digests: Digests<'a>,
    /// A digest of all that the tasks have in common.
    setting: Digest,
}

/// What identifies a result to the cache. Without a cache it is empty.
#[derive(Default)]
pub(crate) struct Fingerprint {
    pub revision: Revision,
    /// The handles that the result mentions.
    handles: Vec<Handle>,
}

/// A function as a task changes it.
pub(crate) struct Task<'a, 'context, 'view> {
    pub body: &'a mut Function,
    pub progress: &'a mut Progress,
    pub context: &'a mut Context<'context>,
    pub view: &'a View<'view>,
    /// The revision of the body, if it has one already.
    pub revision: Option<Revision>,
}

impl<'a> Tasks<'a> {
    pub fn new(runner: &'a Runner, module: &'a Module, phase: Phase) -> Self {
        // These options are there to see passes run.
        let is_watched = runner.options.validate || runner.options.bisect.is_some();
        let session = runner.cache.as_deref().filter(|_| !is_watched).map(|cache| {
            let digests =
                tracing::trace_span!("pass", name = "cache").in_scope(|| Digests::new(module, cache));
            let mut writer = Writer::new(&digests);
            let options = format!(
                "{} {phase:?} {:?} {:?}",
                env!("CARGO_PKG_VERSION"),
                runner.options,
                runner.declared.get()
            );
            writer
                .put(&cache.identity)
                .text(options.as_bytes())
                .text(module.types.layout().text().as_bytes());
            let flags = module.metadata.list_named("llvm.module.flags");
            let setting = digest(&writer.put(&module.triple).put_all(flags).finish());
            Session { cache, digests, setting }
        });
        Self { runner, phase, session }
    }

    /// Gives each early result a revision that also covers the `rounds` of decisions that have been applied to it, and
    /// what they have made of the handles that it mentions.
    pub fn revise(&self, results: &mut [Option<EarlyResult>], rounds: &[Decisions]) {
        let Some(Session { digests, .. }) = &self.session else { return };
        results.par_iter_mut().flatten().for_each(|EarlyResult { fingerprint, .. }| {
            let _span = tracing::trace_span!("pass", name = "cache").entered();
            let mut writer = Writer::new(digests);
            writer.put(&fingerprint.revision);
            for &handle in fingerprint.handles.iter().filter(|handle| handle.may_mention_listed()) {
                writer.put(&digests.digest(handle));
            }
            for decisions in rounds {
                writer
                    .put(&decisions.for_function(fingerprint.handles.iter().filter_map(Handle::as_global)).0);
            }
            fingerprint.revision = digest(&writer.finish());
        });
    }

    /// As [`Runner::run`], and gives the result's fingerprint too.
    pub fn run<T>(
        &self,
        mut task: Task,
        finish: impl FnOnce(&Function, &mut Context) -> T,
    ) -> Option<(T, Fingerprint)> {
        let Some(session) = &self.session else {
            let result = self.runner.run(self.phase, task.body, task.progress, task.context, finish)?;
            return Some((result, Fingerprint::default()));
        };
        let span = || tracing::trace_span!("pass", name = "cache");
        let key = span().in_scope(|| session.key(&task));
        let fingerprint = match span().in_scope(|| session.reuse(key, &mut task)) {
            Some(fingerprint) => {
                self.runner.log.entries().statistics.results_reused += 1;
                fingerprint
            }
            None => {
                let transcript = self.record(&mut task)?;
                span().in_scope(|| session.keep(key, &transcript, &task))
            }
        };
        Some((finish(task.body, task.context), fingerprint))
    }

    /// Runs the passes, and notes what they ask.
    fn record(&self, task: &mut Task) -> Option<Transcript> {
        let (recorder, &mut Context { module, callees, policy, .. }) =
            (Recorder::new(task.view), &mut *task.context);
        let fresh = Context { callees, policy, ..Context::new(module) };
        let mut context = Context { callees: Some(&recorder), ..std::mem::replace(task.context, fresh) };
        self.runner.run(self.phase, task.body, task.progress, &mut context, |_, _| ())?;
        task.context.contracts = context.contracts;
        Some(recorder.finish())
    }
}

impl Session<'_> {
    fn key(&self, task: &Task) -> Digest {
        let mut writer = Writer::new(&self.digests);
        writer.put(&self.setting).put(task.progress).put(&task.context.contracts.given).put(&task.revision);
        writer.put(&task.context.may_defer_inlining).put(&task.context.has_many_calls);
        writer.put(&task.context.hotness.map(|it| (it.log2 as u32, it.room as u32)));
        if task.revision.is_none() {
            writer.put(task.body);
        }
        digest(&writer.finish())
    }

    /// Does to `task` what the passes did in an earlier run, if they would do so again.
    fn reuse(&self, key: Digest, task: &mut Task) -> Option<Fingerprint> {
        let transcript: Transcript =
            Reader::new(&self.digests, self.cache.get(Section::Transcripts, key)?)?.get()?;
        let bytes =
            self.cache.get(Section::Results, key).filter(|_| transcript.replay(&task.view.dry_run()))?;
        let mut reader = Reader::new(&self.digests, bytes)?;
        let (body, progress) = reader.get()?;
        let (own, satisfied): (Contract, Vec<(Global, u8)>) = reader.get()?;

        (*task.body, *task.progress, task.context.analyses) = (body, progress, Analyses::default());
        (task.context.contracts.own, task.context.contracts.satisfied) =
            (own, satisfied.into_iter().collect());
        transcript.replay(task.view);
        [Section::Transcripts, Section::Results]
            .into_iter()
            .for_each(|section| self.cache.keep(section, key));
        Some(Fingerprint { revision: digest(bytes), handles: reader.table })
    }

    fn keep(&self, key: Digest, transcript: &Transcript, task: &Task) -> Fingerprint {
        let (mut writer, contracts) = (Writer::new(&self.digests), &task.context.contracts);
        let mut satisfied: Vec<(Global, u8)> = contracts.satisfied.clone().into_iter().collect();
        satisfied.sort_unstable();
        let handles = writer.put(task.body).put(task.progress).put(&contracts.own).put(&satisfied).handles();
        let bytes = writer.finish();
        let fingerprint = Fingerprint { revision: digest(&bytes), handles };
        if writer.is_faithful {
            self.cache.put(Section::Results, key, bytes);
            self.cache.put(Section::Transcripts, key, writer.put(transcript).finish());
        }
        fingerprint
    }
}
