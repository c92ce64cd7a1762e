"""A file's content: decompressed, decoded, and checked against the size limits."""

import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from xopen import xopen

from uptake.errors import UptakeError, format_option

MIB = 2**20
MAX_LINE_LENGTH = 256 * MIB
MAX_UNCHECKED_SIZE = 128 * MIB
MAX_COMPRESSION_RATIO = 250
BLOCK_SIZE = 8 * MIB
_HEAD_SIZE = MIB // 4
_SIGNATURE_SIZE = 64
_ZIP_SIGNATURE = b"PK\x03\x04"
_UNSUPPORTED_SIGNATURES = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as plain .xlsx or as CSV",
    rb"X\n\0\0\0|RD[ABX]\d\n|A\n\d\n\d+\n": "an R data file (.rds or .RData). Load it in R and save it with write.csv",
    rb"\x80[\x02-\x05]": "a Python pickle. Load it and pass the frame to read_log, or save it as Parquet",
    rb"ARROW1\0|FEA1\0": "an Arrow or Feather file. Load it and pass the table to read_log, or save it as Parquet",
    rb"<stata_dta>": "a Stata file. Export it as CSV",
    rb"\$FL[23]@": "an SPSS file. Export it as CSV",
    rb"SQLite format 3\0": "an SQLite database. Export the table as CSV",
    rb"%PDF-": "a PDF document. Export the data as CSV",
    rb"(?i)\s*<(?:!doctype|html|\?xml)": "an HTML or XML document. Download the raw data, or export it as CSV",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch its content with `git lfs pull`",
}


class File:
    """A file that may be compressed, or the only member of a zip archive. Its type is detected from its content."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path, self.encoding = path, encoding

    def __str__(self) -> str:
        # Notes appear in the report, which users share, so they contain no directories.
        return self.path.name

    @property
    def stem(self) -> str:
        """The file's name without its extensions."""
        return re.sub(r"(?<=.)(\.[A-Za-z][A-Za-z0-9]*)+$", "", self.path.name)

    @cached_property
    def signature(self) -> bytes:
        """The first bytes of the decompressed content."""
        with self._open_decompressed() as stream:
            return stream.read(_SIGNATURE_SIZE)

    @property
    def is_parquet(self) -> bool:
        return self.signature.startswith(b"PAR1")

    @property
    def is_workbook(self) -> bool:
        return self.signature.startswith(_ZIP_SIGNATURE)

    @property
    def is_empty(self) -> bool:
        return not (self.is_parquet or self.is_workbook) and self.head.strip() in ("", "[]", "{}")

    @cached_property
    def head(self) -> str:
        """The first complete lines. Empty unless the content is text."""
        if self.is_parquet or self.is_workbook:
            return ""
        for pattern, description in _UNSUPPORTED_SIGNATURES.items():
            if re.match(pattern, self.signature):
                raise UptakeError(f"{self} is {description}.")
        return next((block for _, block in self.read_blocks(_HEAD_SIZE) if not block.isspace()), b"").decode()

    def read_blocks(self, size: int | None = None) -> Iterator[tuple[int, bytes]]:
        """Yield blocks of complete lines as UTF-8, each with its first line number. Every line ends in a line feed."""
        encoding = self.encoding or json.detect_encoding(self.signature)
        line = 1
        with self._open_decompressed() as stream:
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
            while start := text.read(size or BLOCK_SIZE):
                remainder = text.readline(MAX_LINE_LENGTH)
                if len(remainder) == MAX_LINE_LENGTH:
                    raise UptakeError(
                        f"Line {line + start.count('\n')} of {self} is longer than the limit of "
                        f"{MAX_LINE_LENGTH // MIB} MiB. Save the export with one record per line."
                    )
                lines = start + remainder
                try:
                    block = (lines if lines.endswith("\n") else lines + "\n").encode()
                except UnicodeEncodeError as error:
                    location = f"Line {line + lines.count('\n', 0, error.start)} of {self}"
                    raise self._create_encoding_error(location) from None
                yield line, block
                line += count_lines(block)

    def open_seekable(self) -> IO[bytes]:
        """Open the content for random access, which Parquet files and workbooks require."""
        with self.path.open("rb") as raw:
            if raw.read(len(self.signature)) == self.signature and not _is_archive(raw):
                return self.path.open("rb")
        with self._open_decompressed() as stream:
            return io.BytesIO(stream.read())

    def check_size(self, size: int, compressed_size: int | None = None) -> None:
        if size > max(MAX_UNCHECKED_SIZE, MAX_COMPRESSION_RATIO * (compressed_size or self.path.stat().st_size)):
            raise UptakeError(
                f"{self} decompresses to more than {MAX_COMPRESSION_RATIO} times its size, which is the limit. "
                "If it is a log, save it uncompressed."
            )

    @contextmanager
    def _open_decompressed(self) -> Iterator[Any]:
        try:
            with ExitStack() as stack:
                raw = stack.enter_context(self.path.open("rb"))
                if _is_archive(raw):
                    stream = self._open_member(stack.enter_context(zipfile.ZipFile(raw)))
                else:
                    stream = xopen(raw, "rb", threads=0)
                yield io.BufferedReader(_SizeLimitedReader(stack.enter_context(stream), raw, self), MIB)
        except UnicodeError:
            raise self._create_encoding_error(str(self)) from None
        except (OSError, zipfile.BadZipFile, RuntimeError) as error:
            raise UptakeError(f"{self} cannot be opened: {error}.") from None

    def _open_member(self, archive: zipfile.ZipFile) -> IO[bytes]:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise UptakeError(f"{self} is an archive of {len(names)} files. Extract it and name the log's files.")
        return archive.open(names[0])

    def _create_encoding_error(self, location: str) -> UptakeError:
        return UptakeError(
            f"{location} is not {self.encoding or 'UTF-8'} text. Save the file as UTF-8, or name its encoding: "
            f"for Excel's plain CSV that is usually {format_option('encoding', 'cp1252')}."
        )


class _SizeLimitedReader(io.RawIOBase):
    """Checks the compression ratio after every read, so that a decompression bomb is refused early."""

    def __init__(self, stream: Any, raw: IO[bytes], file: File) -> None:
        self._stream, self._raw, self._file, self._size = stream, raw, file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._stream.readinto(buffer)
        except Exception as error:  # Each decompressor has its own exception types.
            raise UptakeError(f"{self._file} is corrupt or truncated ({error}). Copy or export it again.") from None
        self._size += count
        self._file.check_size(self._size, self._raw.tell())
        return count


def count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))  # five times as fast as bytes.count


def _is_archive(raw: IO[bytes]) -> bool:
    """Return whether `raw` is a zip archive other than a workbook."""
    raw.seek(0)
    is_archive = raw.read(4) == _ZIP_SIGNATURE and "[Content_Types].xml" not in zipfile.ZipFile(raw).namelist()
    raw.seek(0)
    return is_archive
