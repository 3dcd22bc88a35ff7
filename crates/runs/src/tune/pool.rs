//! The workers that build a tune's variants side by side. Each holds the data, and the programs that it has built.

use std::{cell::RefCell, rc::Rc};

use futures_util::future::join_all;

use super::plans::Plans;
use crate::{
    Cause, Failure, Job,
    harness::{Harness, Kernel},
    source::{Source, joint_digest},
};

const MAX_WORKERS: u64 = 16;
/// What a driver takes on the device for each worker, beside the data.
const CONTEXT_BYTES: u64 = 512 << 20;
/// All workers' data together, with the copies that restore it.
const MAX_DATA_BYTES: u64 = 2 << 30;
/// A worker keeps all that it has built, so it is replaced after this many programs.
const PROGRAMS_PER_WORKER: usize = 64;

pub(super) struct Pool<'a> {
    job: &'a Job<'a>,
    workers: Vec<Worker<'a>>,
    plans: Rc<Plans>,
    /// Whether the driver confirms each program's parameters, which may take a second build. Once there is a baseline,
    /// a misread argument shows in the outputs.
    pub(super) confirms_types: bool,
}

#[derive(Default)]
struct Worker<'a> {
    harness: Option<Harness<'a>>,
    /// By their digests.
    programs: Vec<(u64, Result<Vec<Kernel>, Failure>)>,
}

impl<'a> Pool<'a> {
    pub(super) fn new(job: &'a Job<'a>, plans: Rc<Plans>) -> Pool<'a> {
        Pool { job, workers: vec![Worker::default()], plans, confirms_types: true }
    }

    /// How many programs it can build at once.
    pub(super) fn capacity(&self) -> usize {
        let Some((size, target)) = self.plans.largest_size().zip(self.job.target) else { return 1 };
        let (data, cores) =
            (2 * size, std::thread::available_parallelism().map_or(1, |it| it.get() as u64));
        let room = (target.info.global_memory_bytes / 2 / (data + CONTEXT_BYTES))
            .min(MAX_DATA_BYTES / data.max(1));
        cores.min(room).clamp(1, MAX_WORKERS) as usize
    }

    /// Builds the programs among the `variants`, which are only taken when a worker is free. Returns when no build is
    /// running any more, so that none disturbs a timing.
    pub(super) async fn build(&mut self, variants: impl Iterator<Item = Option<Vec<Source>>>) {
        self.workers.retain(|it| it.programs.len() < PROGRAMS_PER_WORKER);
        self.workers.resize_with(self.capacity(), Worker::default);
        let known = Vec::from_iter(self.workers.iter().flat_map(|it| &it.programs).map(|it| it.0));
        let (variants, known) = (&RefCell::new(variants), &RefCell::new(known));
        let (job, plans, confirms_types) = (self.job, &*self.plans, self.confirms_types);
        let work = async |worker: &mut Worker<'a>| {
            loop {
                let Some(variant) = variants.borrow_mut().next() else { break };
                match variant.filter(|it| !known.borrow().contains(&joint_digest(it))) {
                    Some(sources) => {
                        known.borrow_mut().push(joint_digest(&sources));
                        _ = worker.load(job, &sources, plans, confirms_types).await;
                    }
                    // Lets a request to stop come through.
                    None => tokio::task::yield_now().await,
                }
            }
        };
        join_all(self.workers.iter_mut().map(&work)).await;
    }

    /// A harness with these sources' kernels. They are built now if no worker has them.
    pub(super) async fn harness(
        &mut self,
        sources: &[Source],
    ) -> Result<&mut Harness<'a>, Failure> {
        let position = self.position(sources);
        self.workers[position].load(self.job, sources, &self.plans, self.confirms_types).await
    }

    /// Ends the worker that has these sources' kernels, if it has others too, which may have harmed its data. Returns
    /// whether it did.
    pub(super) fn discard_if_shared(&mut self, sources: &[Source]) -> bool {
        let position = self.position(sources);
        let is_shared = self.workers[position].programs.len() > 1;
        if is_shared {
            self.workers[position] = Worker::default();
        }
        is_shared
    }

    /// Of the worker that has the program, or else of the one that has the fewest.
    fn position(&self, sources: &[Source]) -> usize {
        let digest = joint_digest(sources);
        let rank = |worker: &Worker<'_>| {
            (worker.programs.iter().all(|it| it.0 != digest), worker.programs.len())
        };
        (0..self.workers.len()).min_by_key(|it| rank(&self.workers[*it])).unwrap_or(0)
    }

    pub(super) fn end_workers(&mut self) {
        self.workers.fill_with(Worker::default);
    }
}

impl<'a> Worker<'a> {
    async fn load(
        &mut self,
        job: &'a Job<'a>,
        sources: &[Source],
        plans: &Plans,
        confirms_types: bool,
    ) -> Result<&mut Harness<'a>, Failure> {
        let own_plan =
            self.harness.as_ref().map(|it| it.plan.clone()).filter(|it| it.fits(sources));
        let (digest, plan) = (joint_digest(sources), own_plan.or_else(|| plans.get(job, sources)));
        if let Some((_, Err(failure))) = self.programs.iter().find(|it| it.0 == digest) {
            return Err(failure.clone());
        }
        let is_usable = |harness: &Harness<'_>| {
            harness.is_healthy && plan.as_ref().is_some_and(|it| it.shares_data_with(&harness.plan))
        };
        let harness = match self.harness.take().filter(is_usable).zip(plan.clone()) {
            Some((mut harness, plan)) => {
                let known = self.programs.iter().find(|it| it.0 == digest).map(|it| it.1.clone());
                let kernels = match known {
                    Some(kernels) => kernels,
                    None => {
                        Kernel::load_all(job, &mut harness.launcher, sources, confirms_types).await
                    }
                };
                match kernels {
                    Ok(kernels) => {
                        (harness.plan, harness.kernels) = (plan, kernels);
                        Ok(harness)
                    }
                    Err(failure) => {
                        self.harness = Some(harness).filter(|_| failure.cause == Cause::Build);
                        Err(failure)
                    }
                }
            }
            None => {
                self.programs.clear();
                Harness::start(job, sources, plan, confirms_types).await
            }
        };
        // What the machine was unable to do may depend on the variant's sizes, or on the moment.
        if !harness.as_ref().is_err_and(|it| it.cause != Cause::Build)
            && self.programs.iter().all(|it| it.0 != digest)
        {
            self.programs.push((
                digest,
                harness.as_ref().map(|it| it.kernels.clone()).map_err(Failure::clone),
            ));
        }
        let harness = self.harness.insert(harness?);
        harness
            .kernels
            .iter_mut()
            .zip(sources)
            .for_each(|(kernel, source)| kernel.sizes.clone_from(&source.sizes));
        Ok(harness)
    }
}
