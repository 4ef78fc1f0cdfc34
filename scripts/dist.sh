#!/bin/sh
# Usage: dist.sh FOLDER/NAME.tar.gz     at the top of the sources, with GNU tar
#
# Packs the files that git tracks, as they are now, dated by the last commit. The list and the date
# go along in .dist, so that an unpacked copy makes the same tarball without git.
set -eu
export LC_ALL=C

if [ $# -ne 1 ]; then
    echo "usage: $0 FOLDER/NAME.tar.gz" >&2
    exit 2
fi
name=$(basename "$1" .tar.gz)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' HUP INT TERM
mkdir "$work/$name"
manifest=$work/$name/.dist

if [ -e .git ]; then
    git log -1 --no-show-signature --format=%ct >"$manifest"
    git -c core.quotePath=false ls-files >>"$manifest"
    git diff --quiet HEAD || echo "Note: it holds changes that are not committed." >&2
elif [ -e .dist ]; then
    cp .dist "$manifest"
else
    echo "This is neither a git clone nor a tarball from 'make dist', so its files are not known." >&2
    exit 1
fi

sed 1d "$manifest" | tar -cf "$work/files.tar" --verbatim-files-from --no-recursion -T -
tar -xf "$work/files.tar" -C "$work/$name"
tar -cf "$work/$name.tar" -C "$work" --format=ustar --sort=name --owner=0 --group=0 \
    --numeric-owner --mode=u=rwX,go=rX,a-s --mtime="@${SOURCE_DATE_EPOCH:-$(sed 1q "$manifest")}" "$name"
gzip -9n "$work/$name.tar"
mkdir -p "$(dirname "$1")"
mv "$work/$name.tar.gz" "$1"
sha256sum "$1"
