//! `--profile-generate` and `--profile-use`.

use std::path::{Path, PathBuf};

use midge_ir::Module;
pub use midge_transforms::profile::REMARKS;
use midge_transforms::profile::{self, Profile};
use midge_transforms::remark::{Remark, Remarks};

use crate::failure::Failure;

/// What to do about profiles.
#[derive(clap::Args)]
#[group(id = "profile", multiple = false)]
pub struct Request {
    /// Count branches and calls. The program adds its counts to midge.profile, or to $MIDGE_PROFILE
    #[arg(id = "profile_generate", long = "profile-generate")]
    pub generates: bool,
    /// Optimise by the counts in this file
    #[arg(id = "profile_use", long = "profile-use", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

impl Request {
    pub fn is_any(&self) -> bool {
        self.generates || self.file.is_some()
    }

    /// The word that would ask for the same.
    pub fn option_word(&self) -> Option<String> {
        let used = self.file.as_ref().map(|path| format!("--profile-use='{}'", path.display()));
        used.or_else(|| self.generates.then(|| "--profile-generate".into()))
    }

    /// Adds counters or counts to `module`. Gives the remarks on that, if they `are_wanted`.
    pub fn carry_out(&self, module: &mut Module, are_wanted: bool) -> Result<Vec<Remark>, Failure> {
        let mut remarks = Remarks::default();
        if are_wanted {
            remarks.listen_to(REMARKS);
        }
        if let Some(path) = &self.file {
            with_profile(path, |profile, _| profile.apply(module, &remarks))?;
        } else if self.generates {
            profile::instrument(module).map_err(Failure::input)?;
        }
        Ok(remarks.finish())
    }
}

/// What `work` makes of the profile at `path` and of its bytes.
pub fn with_profile<T>(path: &Path, work: impl FnOnce(&Profile, &[u8]) -> T) -> Result<T, Failure> {
    let bytes = std::fs::read(path).map_err(|error| Failure::io("read", path, &error))?;
    let profile = Profile::read(&bytes)
        .map_err(|damage| Failure::input(format_args!("{}: {damage}", path.display())))?;
    Ok(work(&profile, &bytes))
}
