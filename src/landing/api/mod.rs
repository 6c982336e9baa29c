//! Requests to a forge's API, whichever program sends them.

mod graphql;
mod rest;

use serde_json::{Map, Value};

use super::changes::Changes;
use super::reader::Reader;
use crate::command::{ApiCall, word};
use crate::shell::{Invocation, Options, Prediction, UNKNOWN, Word};

const CURL_DATA: &str = "-d --data --data-binary --data-ascii --data-urlencode --json";
const CURL_VALUED: &str = "-X --request -d --data --data-raw --data-binary --data-ascii --data-urlencode --json -T --upload-file \
    --url -H --header -u --user -o --output -w --write-out -A --user-agent -m --max-time --retry --connect-timeout -F --form \
    -x --proxy --unix-socket -D --dump-header --oauth2-bearer --method --body-data --body-file --post-data --post-file";

pub struct Request {
    /// In upper case.
    method: Word,
    /// Without the host or the query.
    path: String,
    fields: Map<String, Value>,
    /// Whether there may be fields beyond those that are known.
    is_partial: bool,
}

impl Request {
    fn new(method: Word, endpoint: &str) -> Self {
        let (path, query) = endpoint.split_once('?').unwrap_or((endpoint, ""));
        let path = path
            .split_once("://")
            .map_or(path, |(_, rest)| rest.split_once('/').map_or("", |(_, path)| path));
        let mut request = Self {
            method,
            path: path.trim_matches('/').into(),
            fields: Map::new(),
            is_partial: false,
        };
        request.add_form(query);
        request
    }

    fn add_form(&mut self, form: &str) {
        for (name, value) in form.split('&').filter_map(|pair| pair.split_once('=')) {
            self.fields.insert(name.into(), decode(value).into());
        }
    }

    fn add_body(&mut self, body: &Word) {
        match serde_json::from_str(body.as_str()) {
            Ok(Value::Object(fields)) => self.fields.extend(fields),
            _ if body.as_str().trim_start().starts_with(['{', UNKNOWN]) => {
                self.is_partial = true;
                // It may be JSON that an unknown part has broken, in which a mutation still shows.
                self.fields
                    .entry("query")
                    .or_insert_with(|| body.as_str().replace('"', " ").into());
            }
            _ => self.add_form(body.as_str()),
        }
    }

    /// Adds a field as gh does, where `input[id]=x` makes a nested object.
    fn add_field(&mut self, name: &str, value: &str) {
        let mut keys = name.split(['[', ']']).filter(|key| !key.is_empty()).take(8);
        let Some(first) = keys.next() else { return };
        let slot = keys.fold(self.fields.entry(first).or_insert(Value::Null), |slot, key| {
            if !slot.is_object() {
                *slot = Value::Null;
            }
            &mut slot[key]
        });
        *slot = value.into();
    }

    fn field(&self, name: &str) -> Option<Word> {
        self.fields.get(name).and_then(word).or_else(|| self.is_partial.then(Word::unknown))
    }

    fn is(&self, method: &str) -> bool {
        self.method.may_be(method)
    }
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into()
}

/// Reads `gh api ARGS`, and glab's, which takes the same.
pub fn read(
    reader: &mut Reader,
    call: &Invocation,
    ApiCall { options, method }: &ApiCall,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    if options.has("-h --help") {
        return None;
    }
    let endpoint = options.operands.first()?;
    let mut request = Request::new(method.clone(), endpoint.as_str());
    if request.method == *"GET" && request.path != "graphql" {
        if !call.is_captured || reader.skims(false) {
            return None;
        }
        let wanted = options.value("-q --jq")?;
        return rest::look_up(reader, &request, wanted.as_str(), call, changes);
    }
    for (names, reads_files) in [("-f --raw-field", false), ("-F --field", true)] {
        for field in options.values(names) {
            match field.as_str().split_once('=') {
                Some((name, value)) if reads_files && value.starts_with('@') => {
                    request.add_field(name, call.read(&value[1..]).as_str());
                }
                Some((name, "{branch}")) if reads_files => {
                    request.add_field(name, &UNKNOWN.to_string());
                }
                Some((name, value)) => request.add_field(name, value),
                None => request.is_partial = true,
            }
        }
    }
    if let Some(file) = options.value("--input") {
        request.add_body(&call.read(file.as_str()));
    }
    send(reader, &request, call, changes)
}

/// Reads curl, wget and their like.
pub fn read_http(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    let options = Options::parse(&call.words[1..], CURL_VALUED);
    let is_httpie = !matches!(call.words[0].program(), "curl" | "wget");
    let mut operands = &options.operands[..];
    let mut method = options.value("-X --request --method").cloned();
    if let ([first, rest @ ..], true) = (operands, is_httpie)
        && first.as_str().chars().all(|c| c.is_ascii_uppercase())
    {
        (method, operands) = (Some(first.clone()), rest);
    }
    let method = method
        .or_else(|| options.has("-G --get").then(|| "GET".into()))
        .or_else(|| options.has("-T --upload-file").then(|| "PUT".into()));
    let read = |data: &Word| {
        data.as_str().strip_prefix('@').map_or_else(|| data.clone(), |file| call.read(file))
    };
    let mut answer = Prediction::default();
    // Any server may have a `/merge`. A forge's has one of these before it, or nothing known.
    let is_api = |url: &&Word| {
        let marks = ["/repos/", "/graphql", "/api/v4/", "/pulls/", "/merges", "/git/refs"];
        marks.iter().any(|mark| url.as_str().contains(mark))
            || url
                .as_str()
                .strip_suffix("/merge")
                .is_some_and(|start| Word::from(start).is_opaque())
    };
    for url in operands.iter().chain(options.values("--url")).filter(is_api) {
        let mut bodies: Vec<_> = options.values(CURL_DATA).map(read).collect();
        bodies.extend(options.values("--data-raw --body-data --post-data -F --form").cloned());
        bodies.extend(
            options
                .values("-T --upload-file --body-file --post-file")
                .map(|file| call.read(file.as_str())),
        );
        bodies.extend(
            operands
                .iter()
                .skip(1)
                .filter(|item| is_httpie && item.as_str().contains('='))
                .cloned(),
        );
        let method = match &method {
            Some(method) => method.as_str().to_uppercase().into(),
            None if bodies.is_empty() => "GET".into(),
            None => "POST".into(),
        };
        let mut request = Request::new(method, url.as_str());
        for body in &bodies {
            request.add_body(body);
        }
        // A query that cannot be seen is only a worry if it goes to a forge.
        let is_hidden = request.path.ends_with("graphql")
            && request.field("query").is_none_or(|query| query.known().is_none());
        if request.method != *"GET"
            && (!is_hidden
                || url.as_str().contains("git")
                || url.as_str().starts_with(UNKNOWN) && !request.is_partial)
        {
            // The other words are left out, as they tend to hold credentials.
            reader.spelling = super::advice::spell(&[
                call.words[0].clone(),
                "-X".into(),
                request.method.clone(),
                format!("/{}", request.path).into(),
            ]);
            answer = send(reader, &request, call, changes).unwrap_or(answer);
        }
    }
    answer
}

fn send(
    reader: &mut Reader,
    request: &Request,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let after = if request.path.ends_with("graphql") {
        graphql::read(reader, request, call, changes)
    } else {
        rest::read(reader, request, call, changes)
    };
    after.map(Prediction::tries)
}
