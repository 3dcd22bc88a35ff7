//! The `Content-Length` framing that LSP and the Debug Adapter Protocol put around each message.

use std::io::{self, BufRead, Read, Write};

/// Room for the largest file that is read, even with every character escaped once.
const MAX_BODY_BYTES: u64 = 256 << 20;
const MAX_HEADER_BYTES: u64 = 4096;

/// Sends the header and the body in one write.
pub fn write(output: &mut dyn Write, body: &[u8]) -> io::Result<()> {
    let header = format!("Content-Length: {}\r\n\r\n", body.len());
    output.write_all(&[header.as_bytes(), body].concat())?;
    output.flush()
}

/// The next body, or `None` at the end of the stream. After an error there is no telling where a message begins.
pub fn read(input: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let Some(length) = read_header(input)? else { return Ok(None) };
    let mut body = Vec::with_capacity(length as usize);
    let got = input.take(length).read_to_end(&mut body)?;
    if got as u64 != length {
        return Err(io::Error::other(format!(
            "the connection ended {got} bytes into a message of {length}"
        )));
    }
    Ok(Some(body))
}

fn read_header(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let mut length = None;
    loop {
        let mut line = Vec::new();
        match input.take(MAX_HEADER_BYTES).read_until(b'\n', &mut line) {
            Ok(0) => return Ok(None),
            Err(error) if error.kind() == io::ErrorKind::ConnectionReset => return Ok(None),
            result => result?,
        };
        let line = String::from_utf8_lossy(&line);
        match line.trim().split_once(':') {
            None if line.trim().is_empty() => {
                return length
                    .map(Some)
                    .ok_or_else(|| io::Error::other("a message has no Content-Length header"));
            }
            None => {
                return Err(io::Error::other(format!(
                    "expected an LSP header such as Content-Length, but got {line:.80?}"
                )));
            }
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                let invalid = || {
                    io::Error::other(format!(
                        "Content-Length:{value} is not a number from 0 to {MAX_BODY_BYTES}"
                    ))
                };
                length = Some(
                    value
                        .trim()
                        .parse()
                        .ok()
                        .filter(|it| *it <= MAX_BODY_BYTES)
                        .ok_or_else(invalid)?,
                );
            }
            Some(_) => {}
        }
    }
}
