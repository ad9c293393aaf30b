//! A client of Node's inspector, for a port on this machine.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpStream};
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Message, WebSocket};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Node answers between two JavaScript statements, but not during a synchronous call.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) struct Inspector {
    socket: WebSocket<TcpStream>,
    last_id: u64,
    is_leaving: bool,
}

#[derive(Deserialize)]
struct Received {
    id: Option<u64>,
    method: Option<String>,
    result: Option<Box<RawValue>>,
    error: Option<Value>,
}

impl Inspector {
    pub(super) fn connect(address: SocketAddr) -> io::Result<Self> {
        let url = format!("ws://{address}/{}", session_id(address)?);
        // A profile comes as one message.
        let config = WebSocketConfig::default().max_message_size(None).max_frame_size(None);
        let (socket, _) =
            tungstenite::client::client_with_config(url, open(address)?, Some(config))
                .map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self { socket, last_id: 0, is_leaving: false })
    }

    /// Returns the result as JSON.
    pub(super) fn call(&mut self, method: &str, params: Value) -> io::Result<Box<RawValue>> {
        self.last_id += 1;
        let request = json!({"id": self.last_id, "method": method, "params": params});
        self.socket.send(Message::text(request.to_string())).map_err(io::Error::other)?;
        loop {
            if let Some(answer) = self.receive(ANSWER_TIMEOUT)?
                && answer.id == Some(self.last_id)
            {
                let error = answer.error.unwrap_or_default();
                return answer.result.ok_or_else(|| io::Error::other(format!("{method}: {error}")));
            }
        }
    }

    /// The expression can use `require`.
    pub(super) fn evaluate(&mut self, expression: &str) -> io::Result<Value> {
        let params = json!({
            "expression": expression,
            "includeCommandLineAPI": true,
            "returnByValue": true,
            "silent": true,
        });
        let mut answer: Value = serde_json::from_str(self.call("Runtime.evaluate", params)?.get())?;
        Ok(answer["result"]["value"].take())
    }

    /// Whether the program is over. Node then waits for its inspector's clients to go.
    pub(super) fn is_leaving(&mut self) -> bool {
        let _ = self.receive(Duration::from_millis(1));
        self.is_leaving
    }

    fn receive(&mut self, timeout: Duration) -> io::Result<Option<Received>> {
        self.socket.get_ref().set_read_timeout(Some(timeout))?;
        let text = match self.socket.read() {
            Ok(Message::Text(text)) => text,
            Ok(_) => return Ok(None),
            // Ctrl-C breaks off a read that has a timeout, and the answer is still needed.
            Err(tungstenite::Error::Io(error)) if error.kind() == io::ErrorKind::Interrupted => {
                return Ok(None);
            }
            Err(error) => return Err(io::Error::other(error)),
        };
        let received: Received = serde_json::from_str(&text)?;
        self.is_leaving |= received.method.as_deref() == Some("NodeRuntime.waitingForDisconnect");
        Ok(Some(received))
    }
}

fn open(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
    stream.set_read_timeout(Some(CONNECT_TIMEOUT))?;
    Ok(stream)
}

/// Only the id is taken from the answer, never a host.
fn session_id(address: SocketAddr) -> io::Result<String> {
    let mut stream = open(address)?;
    stream.write_all(format!("GET /json/list HTTP/1.1\r\nHost: {address}\r\n\r\n").as_bytes())?;
    let mut answer = BufReader::new(io::Read::take(stream, 1 << 20));
    let mut header = String::new();
    while answer.read_line(&mut header)? > 2 {
        header.clear();
    }
    let list = Value::deserialize(&mut serde_json::Deserializer::from_reader(answer))?;
    let id = list[0]["id"].as_str().ok_or_else(|| io::Error::other("it is not an inspector"))?;
    Ok(id.to_owned())
}
