//! A small HTTP server for mocks, on a loopback port or a Unix socket.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub method: String,
    /// Without the query.
    pub path: String,
    pub query: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    /// Returns `null` if the body is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }.header("Content-Type", content_type)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

/// Serves each connection on a thread of its own, until the test process ends.
pub struct Server {
    /// `http://127.0.0.1:PORT`; empty for a Unix socket.
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    pub fn start(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        Self::serve(url, move || Ok(listener.accept()?.0), handler)
    }

    /// Serves HTTPS, with a certificate that only `tests/fixtures/tls/ca.pem` vouches for.
    pub fn with_tls(handler: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let read = |name| std::fs::read(super::fixture("tls").join(name)).unwrap();
        let key = read("server-key.der").try_into().unwrap();
        #[expect(deprecated, reason = "ring is the only provider that we build")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = rustls::ServerConfig::builder_with_provider(crypto);
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config =
            Arc::new(config.with_single_cert(vec![read("server.der").into()], key).unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("https://{}", listener.local_addr().unwrap());
        let accept = move || {
            let session = rustls::ServerConnection::new(Arc::clone(&config)).unwrap();
            Ok(rustls::StreamOwned::new(session, listener.accept()?.0))
        };
        Self::serve(url, accept, handler)
    }

    pub fn on_socket(
        path: &Path,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let listener = UnixListener::bind(path).unwrap();
        Self::serve(String::new(), move || Ok(listener.accept()?.0), handler)
    }

    /// Returns all requests so far, in order.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    fn serve<S: Read + Write + Send + 'static>(
        url: String,
        accept: impl Fn() -> io::Result<S> + Send + 'static,
        handler: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let server = Self { url, requests: Arc::default() };
        let shared = Arc::new((handler, Arc::clone(&server.requests)));
        thread::spawn(move || {
            while let Ok(mut stream) = accept() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || {
                    let (handler, requests) = &*shared;
                    let request = read(&mut BufReader::new(&mut stream))?;
                    requests.lock().unwrap().push(request.clone());
                    write(&mut stream, &handler(&request))
                });
            }
        });
        server
    }
}

fn read(stream: &mut impl BufRead) -> io::Result<Request> {
    let start = line(stream)?;
    let mut parts = start.split(' ');
    let (method, target) = parts.next().zip(parts.next()).ok_or(io::ErrorKind::InvalidData)?;
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut headers = BTreeMap::new();
    while let Some((name, value)) = line(stream)?.split_once(':') {
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let mut body = Vec::new();
    if headers.get("transfer-encoding").is_some_and(|encoding| encoding == "chunked") {
        while let Ok(size) = u64::from_str_radix(&line(stream)?, 16) {
            stream.take(size).read_to_end(&mut body)?;
            line(stream)?;
            if size == 0 {
                break;
            }
        }
    } else {
        let size = headers.get("content-length").map_or(0, |size| size.parse().unwrap());
        stream.take(size).read_to_end(&mut body)?;
    }
    Ok(Request { method: method.into(), path: path.into(), query: query.into(), headers, body })
}

fn line(stream: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    stream.read_line(&mut line)?;
    Ok(line.trim_end().into())
}

fn write(stream: &mut impl Write, response: &Response) -> io::Result<()> {
    write!(stream, "HTTP/1.1 {} Mock\r\nConnection: close\r\n", response.status)?;
    for (name, value) in &response.headers {
        write!(stream, "{name}: {value}\r\n")?;
    }
    // A response that gives its own length can stand for one that was cut off.
    if !response.headers.iter().any(|(name, _)| name == "Content-Length") {
        write!(stream, "Content-Length: {}\r\n", response.body.len())?;
    }
    write!(stream, "\r\n")?;
    stream.write_all(&response.body)
}
