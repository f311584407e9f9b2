"""Write one file for deposit: the source, the built site with its notebooks, and checksums."""

import hashlib
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from advsnr import __version__
from tools import ROOT, SITE, check_built
from tools.origin import git


def source_files(root: Path) -> list[str]:
    """Tracked files only, so that nothing private is deposited by accident."""
    if not (root / ".git").exists():
        raise ValueError(f"{root} is not a git checkout; make the archive from a clone.")
    built_from = ["advsnr", "chapters", "tools", "_static"]
    if untracked := git(root, "ls-files", "--others", "--exclude-standard", *built_from):
        raise ValueError(f"the archive would lack these; git add or remove them:\n{untracked}")
    return git(root, "ls-files", "-z").split("\0")[:-1]


def write_archive(root: Path, site: Path, folder: Path) -> Path:
    check_built(site)
    members = {name: root / name for name in source_files(root)}
    for path in sorted(site.rglob("*")):
        if path.is_file():
            members[f"site/{path.relative_to(site).as_posix()}"] = path
    checksums = "".join(
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {name}\n"
        for name, path in members.items()
    )
    top = f"advsnr-{__version__}"
    folder.mkdir(exist_ok=True)
    target = folder / f"{top}.zip"
    with ZipFile(target, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name, path in members.items():
            archive.write(path, f"{top}/{name}")
        archive.writestr(f"{top}/SHA256SUMS", checksums)
    return target


if __name__ == "__main__":
    try:
        print(f"Wrote {write_archive(ROOT, SITE, ROOT / 'dist')}")
    except ValueError as error:
        sys.exit(str(error))
