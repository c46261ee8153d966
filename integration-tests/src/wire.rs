//! As much of Kafka's wire format as it takes to recognise a request, or to send one that librdkafka would not.

use std::io::{self, Read, Write};
use std::net::TcpStream;

/// The kinds of request, by their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Produce = 0,
    OffsetCommit = 8,
    Heartbeat = 12,
    AddPartitionsToTxn = 24,
    AddOffsetsToTxn = 25,
    EndTxn = 26,
    TxnOffsetCommit = 28,
    ListTransactions = 66,
}

impl Api {
    /// A request of this kind, with no client id.
    pub fn request(self, version: i16, body: &[u8]) -> Vec<u8> {
        [&(self as i16).to_be_bytes()[..], &version.to_be_bytes(), &[0; 4], &[0xff; 2], body].concat()
    }

    pub fn is_kind_of(self, request: &[u8]) -> bool {
        request.starts_with(&(self as i16).to_be_bytes())
    }
}

pub fn string(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as i16).to_be_bytes(), bytes].concat()
}

pub fn mentions(frame: &[u8], text: &str) -> bool {
    frame.windows(text.len()).any(|window| window == text.as_bytes())
}

/// Sends one request on a connection of its own, and gives the reply.
pub fn ask(broker: &str, request: &[u8]) -> Vec<u8> {
    let stream = TcpStream::connect(broker).unwrap();
    write_frame(&stream, request).and_then(|()| read_frame(&stream)).unwrap()
}

/// The error code of a reply that ends with one.
pub fn last_error(reply: &[u8]) -> i16 {
    i16::from_be_bytes(*reply.last_chunk().unwrap())
}

/// A request or a reply, without its length.
pub(crate) fn read_frame(mut stream: &TcpStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut frame = vec![0; u32::from_be_bytes(length) as usize];
    stream.read_exact(&mut frame).map(|()| frame)
}

pub(crate) fn write_frame(mut stream: &TcpStream, frame: &[u8]) -> io::Result<()> {
    stream.write_all(&[&(frame.len() as u32).to_be_bytes(), frame].concat())
}
