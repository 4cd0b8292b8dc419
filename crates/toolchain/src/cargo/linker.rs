//! Getting at the bitcode of a program or a shared library, which exists only while rustc runs its linker.
//!
//! rustc is given a stand-in for the linker. It hides that program's messages and keeps the jobserver from it, so the
//! stand-in only passes its arguments to the wrapper through a socket, waits, and then becomes the real linker.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus};

use super::{Error, Translate, artifacts};

/// The variable that names the socket, which lies beside the stand-in.
const SOCKET: &str = "MIDGE_CARGO_SOCKET";

/// Runs `rustc`, and has `translate` make the machine code for each link before `linker` sees it.
pub fn run<E: From<Error>>(
    mut rustc: Command,
    linker: &str,
    folder: &Path,
    stand_in: &Path,
    translate: &mut Translate<E>,
) -> Result<ExitStatus, E> {
    // rustc tells the kind of a linker by its name.
    let (link, socket) =
        (folder.join(Path::new(linker).file_name().unwrap_or_default()), folder.join(".socket"));
    std::os::unix::fs::symlink(stand_in, &link).map_err(Error::io("write", &link))?;
    let listener = UnixListener::bind(&socket).map_err(Error::io("listen at", &socket))?;
    rustc.arg(OsString::from_iter(["-Clinker=".as_ref(), link.as_os_str()])).env(SOCKET, &socket);
    let mut child = rustc.spawn().map_err(Error::io("run", rustc.get_program()))?;

    let ending = std::thread::spawn(move || {
        let status = child.wait();
        // A request without arguments says that no more will come.
        UnixStream::connect(socket).and(status)
    });
    loop {
        let (mut stream, mut request) =
            (listener.accept().map_err(Error::io("listen in", folder))?.0, Vec::new());
        if stream.read_to_end(&mut request).map_err(Error::io("listen in", folder))? == 0 {
            return Ok(ending
                .join()
                .expect("waiting does not panic")
                .map_err(Error::io("wait for", rustc.get_program()))?);
        }
        let mut words = request.split(|&byte| byte == 0).map(|word| Path::new(OsStr::from_bytes(word)));
        if let Err(error) = words.try_for_each(|word| artifacts::translate_file(word, translate)) {
            drop((stream, listener));
            _ = ending.join();
            return Err(error);
        }
        stream.write_all(linker.as_bytes()).map_err(Error::io("answer in", folder))?;
    }
}

/// If this process was started as the stand-in, with `words` as its name and its arguments, becomes the linker. It returns
/// an error if that fails, and nothing if it is not the stand-in.
pub fn stand_in_for_linker(words: &[OsString]) -> Option<Error> {
    let socket = std::env::var_os(SOCKET)?;
    let (name, arguments) = words.split_first()?;
    (Path::new(name).parent() == Path::new(&socket).parent()).then(|| match command(&socket, arguments) {
        Ok(mut linker) => Error::io("run the linker", linker.get_program().to_owned())(linker.exec()),
        Err(error) => Error(format!("cannot link: {error}")),
    })
}

fn command(socket: &OsStr, arguments: &[OsString]) -> io::Result<Command> {
    // These ask the linker to optimise bitcode, of which there will be none.
    let is_wanted =
        |word: &&[u8]| !word.starts_with(b"-Wl,-plugin-opt=") && !word.starts_with(b"-plugin-opt=");
    let words: Vec<&[u8]> = arguments.iter().map(|word| word.as_bytes()).filter(is_wanted).collect();
    let mut request = words.join(&0);
    // A command that is too long comes in a file, with a line for each argument and a backslash before each space.
    if let [[b'@', path @ ..]] = words[..] {
        let text = std::fs::read_to_string(OsStr::from_bytes(path))?;
        let lines: Vec<&str> = text.lines().filter(|line| is_wanted(&line.as_bytes())).collect();
        std::fs::write(OsStr::from_bytes(path), lines.join("\n"))?;
        request = lines.join("\0").replace(r"\ ", " ").replace(r"\\", r"\").into();
    }
    let (mut stream, mut linker) = (UnixStream::connect(socket)?, String::new());
    stream.write_all(&request)?;
    stream.shutdown(Shutdown::Write)?;
    if stream.read_to_string(&mut linker)? == 0 {
        return Err(io::Error::other("midge has made no machine code"));
    }
    let mut command = Command::new(linker);
    command.args(words.into_iter().map(OsStr::from_bytes)).env_remove(SOCKET);
    Ok(command)
}
