//! Which format a file of text is in.

use super::access_log::AccessLog;
use super::blkparse::Blkparse;
use super::json::JsonLines;
use super::server_log::ServerLog;
use super::table::Table;
use super::{Error, Flaw, LineFormat, Options, disk, shown};

/// The lines on which the formats are tried.
const TRIED: usize = 200;

/// The format of a file that begins with these numbered lines.
pub(super) fn recognise(
    sample: &[(u64, String)],
    options: &Options,
) -> Result<Box<dyn LineFormat>, Error> {
    if let Some(format) = &options.log_format {
        return Ok(Box::new(ServerLog::given(format, options)?));
    }
    let no_json = match JsonLines::recognise(sample, options) {
        Ok(json) => return Ok(Box::new(json)),
        Err(cause) => cause,
    };
    let no_table = match Table::recognise(sample, options) {
        Ok(table) => return Ok(Box::new(table)),
        Err(cause) => cause,
    };
    // Reading changes a format's state, so the file gets a fresh one. Of equals, the last is taken.
    let formats = || {
        let mut all: Vec<Box<dyn LineFormat>> = vec![Box::new(AccessLog::new(options))];
        all.extend(ServerLog::built_in(options).map(|format| Box::new(format) as _));
        all.extend(disk::formats(sample, options));
        all.push(Box::new(Blkparse::new(sample)));
        all
    };
    // Other programs' lines may fill the start of a file.
    let best = sample.chunks(TRIED).find_map(|lines| {
        let score = |mut format: Box<dyn LineFormat>| {
            let fits = |(number, line): &&(u64, String)| {
                matches!(
                    format.parse(line, *number),
                    Ok(Some(_)) | Err(Flaw::Ambiguous(_))
                )
            };
            lines.iter().filter(fits).count()
        };
        let scores = formats().into_iter().map(score).enumerate();
        scores
            .filter(|&(_, score)| score > 0)
            .max_by_key(|&(_, score)| score)
    });
    match (best, no_json.or(no_table), sample.first()) {
        (Some((best, _)), ..) => Ok(formats().swap_remove(best)),
        (None, Some(cause), _) => Err(cause),
        (None, None, None) => Err(Error::Content("it starts with no requests".into())),
        (None, None, Some((number, line))) => Err(Error::Content(format!(
            "it is not an access log, a load balancer's log, JSON lines, a disk trace, or CSV with a header \
             that names `time`, `session` and `bytes`; for another layout, pass the server's format string \
             as `--log-format`. Line {number} is: {}",
            shown(line)
        ))),
    }
}
