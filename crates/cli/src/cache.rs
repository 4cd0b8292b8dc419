//! `--cache`: a folder with one file for each source file and pipeline.
//!
//! A file is replaced whole, by a rename, and has a checksum. So runs may overlap or be killed, and the worst that any
//! fault can do is to cost the next run its time. Nothing here fails a run.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use midge_driver::Cache;
use midge_ir::Module;

use crate::temporary::{self, Temporary};
use crate::{diagnostic, failure, load};

const EXTENSION: &str = "midge-cache";

/// How old an unfinished file must be for its writer to count as dead.
const ABANDONED: Duration = Duration::from_secs(3600);

/// Where results are kept between runs.
#[derive(clap::Args)]
pub struct Location {
    /// Keep optimised functions in this folder, and reuse those that an edit has not affected
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// The most that the cache may hold. What was used longest ago goes first
    #[arg(long, value_name = "MIB", default_value_t = 1024, requires = "cache")]
    cache_size: u32,
}

/// The cache of one module.
pub struct Entry {
    pub cache: Arc<Cache>,
    path: PathBuf,
    limit: u64,
}

impl Location {
    /// Uses `folder`, unless another has been named.
    pub fn default_to(&mut self, folder: Option<&Path>) {
        self.cache = self.cache.take().or(folder.map(PathBuf::from));
    }

    /// What the last run of `stage`, a pipeline or a back end, on some version of `module` left, if there is to be a cache.
    pub fn open(&self, module: &Module, stage: &dyn std::fmt::Debug) -> Option<Entry> {
        let folder = self.cache.as_ref()?;
        let identity = identity().inspect_err(|error| warn(folder, error)).ok()?;
        let name = xxhash_rust::xxh3::xxh3_128(format!("{:?} {stage:?}", module.source_filename).as_bytes());
        let path = folder.join(format!("{name:032x}.{EXTENSION}"));
        let cache = Cache::new(identity.as_bytes(), load::read(&path).unwrap_or_default());
        Some(Entry { cache: Arc::new(cache), path, limit: u64::from(self.cache_size) << 20 })
    }
}

/// What tells this build of midge from any other, even of the same version. Some package managers give all files
/// one date, but then each build has a path of its own.
pub fn identity() -> io::Result<String> {
    let path = std::env::current_exe()?;
    let program = fs::metadata(&path)?;
    Ok(format!("{} {:?} {path:?}", program.len(), program.modified()?))
}

impl Entry {
    /// Leaves this run's results for the next.
    pub fn close(self) {
        let folder = self.path.parent().expect("the file is in the cache's folder");
        let outcome = match self.cache.has_changed() {
            true => self.save(folder),
            // Another run may have trimmed it meanwhile, which does no harm.
            false => Ok(_ = File::open(&self.path).and_then(|file| file.set_modified(SystemTime::now()))),
        };
        if let Err(error) = outcome {
            warn(folder, &error);
        }
        trim(folder, self.limit);
    }

    fn save(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let (file, temporary) = Temporary::file_in(folder)?;
        let mut out = io::BufWriter::with_capacity(1 << 20, file);
        self.cache.save(&mut out)?;
        io::Write::flush(&mut out)?;
        temporary::persist([(&temporary, &*self.path)]).map_err(|(_, error)| error)
    }
}

/// Removes the oldest files until the others fit in `limit` bytes, and what killed runs have left.
fn trim(folder: &Path, limit: u64) {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok((size, Ok(time))) = entry.metadata().map(|data| (data.len(), data.modified())) else {
            continue;
        };
        let is_unfinished =
            entry.file_name().as_encoded_bytes().starts_with(temporary::UNFINISHED.as_bytes());
        if entry.path().extension().is_some_and(|extension| extension == EXTENSION) {
            files.push((time, size, entry.path()));
        } else if is_unfinished && time.elapsed().is_ok_and(|age| age > ABANDONED) {
            _ = fs::remove_file(entry.path());
        }
    }
    files.sort_unstable();
    let mut room = limit;
    for (_, size, path) in files.into_iter().rev() {
        match room.checked_sub(size) {
            Some(left) => room = left,
            None => _ = fs::remove_file(path),
        }
    }
}

fn warn(folder: &Path, error: &io::Error) {
    failure::note(diagnostic::warning(&format!("cannot use the cache in {}: {error}", folder.display())));
}
