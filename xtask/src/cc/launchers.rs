//! `midge cc` behind ccache and distcc, each of which must give the object that it gives alone.

use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use super::write_program;
use crate::process;

pub fn ccache_hits_the_second_time(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    shell.set_var("CCACHE_DIR", shell.current_dir().join("cache"));
    for counter in ["cache_miss", "direct_cache_hit"] {
        must_change_nothing(shell, "ccache", midge)?;
        let counts = process::read(cmd!(shell, "ccache --print-stats"))?;
        ensure!(counts.lines().any(|line| line == format!("{counter}\t1")), "{counter} is not 1:\n{counts}");
    }
    Ok(())
}

pub fn distcc_compiles_on_a_server(shell: &Shell, midge: &Path) -> Result<()> {
    write_program(shell)?;
    // Started by root, the server becomes another user, who must be able to run midge.
    let copy = shell.current_dir().join("midge");
    process::run(cmd!(shell, "install -m 755 {midge} {copy}"))?;
    shell.write_file("allowed", format!("{}\n", copy.display()))?;
    process::run(cmd!(shell, "chmod a+rX . allowed"))?;
    shell.set_var("DISTCC_CMDLIST", shell.current_dir().join("allowed"));

    // As under inetd, the server gets one connection and ends with it.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    shell.set_var("DISTCC_HOSTS", listener.local_addr()?.to_string());
    let mut server = Command::from(cmd!(shell, "distccd --inetd --log-stderr --log-level error"));
    std::thread::spawn(move || {
        let connection = OwnedFd::from(listener.accept()?.0);
        server.stdin(connection.try_clone()?).stdout(connection).status()
    });

    shell.set_var("DISTCC_DIR", shell.current_dir());
    // Without this, distcc would hide a failure by compiling here.
    shell.set_var("DISTCC_FALLBACK", "0");
    must_change_nothing(shell, "distcc", &copy)
}

fn must_change_nothing(shell: &Shell, launcher: &str, midge: &Path) -> Result<()> {
    let object = |launcher: Option<&str>| {
        shell.remove_path("main.o")?;
        process::run(cmd!(shell, "env {launcher...} {midge} cc -O2 -c main.c -o main.o"))?;
        anyhow::Ok(shell.read_binary_file("main.o")?)
    };
    ensure!(object(Some(launcher))? == object(None)?, "{launcher} changes the object");
    Ok(())
}
