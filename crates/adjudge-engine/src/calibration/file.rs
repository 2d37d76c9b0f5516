//! The file that `calibrate --save` writes and `calibration:` names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use adjudge_core::SavedCalibration;
use serde::{Deserialize, Serialize};

use crate::baseline::layout;

const FORMAT: u32 = 1;
const FORMAT_KEY: &str = "adjudgeCalibration";
const MAX_BYTES: u64 = 64 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CalibrationFileError {
    #[error("cannot read {}: {cause}; restore it, or make it with `adjudge calibrate EVALUATOR --save FILE`", .file.display())]
    Unreadable { file: PathBuf, cause: String },
    #[error("{} is in format {format}, which needs a later adjudge", .file.display())]
    Newer { file: PathBuf, format: u32 },
    #[error("{} exists and is not a calibration file; name another file, or delete it first", .0.display())]
    Unrelated(PathBuf),
    #[error("cannot write {}: {source}", .file.display())]
    Unwritable { file: PathBuf, source: io::Error },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CalibrationFile {
    adjudge_calibration: u32,
    /// By measure name.
    pub evaluators: BTreeMap<String, SavedCalibration>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    adjudge_calibration: u32,
}

impl CalibrationFile {
    pub fn read(file: &Path) -> Result<Self, CalibrationFileError> {
        let text = text_of(file).map_err(|error| unreadable(file, error))?;
        let Version { adjudge_calibration: format } =
            serde_json::from_str(&text).map_err(|error| unreadable(file, error))?;
        if format > FORMAT {
            return Err(CalibrationFileError::Newer { file: file.to_owned(), format });
        }
        serde_json::from_str(&text).map_err(|error| unreadable(file, error))
    }

    /// What a save starts from, so that other evaluators' entries stay. Fails if the file must not be replaced.
    pub fn to_update(file: &Path) -> Result<Self, CalibrationFileError> {
        let empty = Self { adjudge_calibration: FORMAT, evaluators: BTreeMap::new() };
        match text_of(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(empty),
            Ok(text) if text.trim().is_empty() => Ok(empty),
            Ok(text) if text.contains(&format!("\"{FORMAT_KEY}\"")) => Self::read(file).map_err(|error| match error {
                CalibrationFileError::Unreadable { file, cause } => {
                    unreadable(&file, format!("{cause}. Saving would lose what it holds, so delete it first"))
                }
                other => other,
            }),
            _ => Err(CalibrationFileError::Unrelated(file.to_owned())),
        }
    }

    pub fn write(&self, file: &Path) -> Result<(), CalibrationFileError> {
        let mut text = String::new();
        layout::write(&serde_json::json!(self), 0, &mut text);
        // A kill must not leave half a file.
        let draft = file.with_added_extension(format!("{}.draft", std::process::id()));
        (file.parent().map_or(Ok(()), fs::create_dir_all))
            .and_then(|()| fs::write(&draft, text + "\n"))
            .and_then(|()| fs::rename(&draft, file))
            .map_err(|source| CalibrationFileError::Unwritable { file: file.to_owned(), source })
    }
}

fn text_of(file: &Path) -> io::Result<String> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err(io::Error::other(format!("it is not a file of at most {} MiB", MAX_BYTES >> 20)));
    }
    let text = String::from_utf8(fs::read(file)?).map_err(|_| io::Error::other("it is not saved as UTF-8"))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn unreadable(file: &Path, cause: impl ToString) -> CalibrationFileError {
    CalibrationFileError::Unreadable { file: file.to_owned(), cause: cause.to_string() }
}
