# shellcheck shell=bash
# For scripts that add to a kernel in the cache. Needs common.sh and apt.sh, and $entry.
# shellcheck disable=SC2154  # $entry, $staging and $apt_trouble are set elsewhere.

release=$(about "${entry##*/}" release)
version=$(about "${entry##*/}" version)

# An unpacked package has lost its version, but Debian's kernels carry it in their banner.
is_debians() {
	[[ $version ]] ||
		version=$(head -c 65536 "$entry/bzImage" | grep -aoP -m 1 '#\d+ .*? Debian \K\S+' || true)
	[[ $version ]]
}

# archive_has PACKAGE: ends the script if the archive cannot be asked.
archive_has() {
	apt_knows "$1" && return
	[[ ! $apt_trouble ]] || fail "$UNAVAILABLE" "cannot look up $1: $apt_trouble"
	return 1
}

headers_package() {
	echo "linux-headers-$release:amd64=$version"
}

# The packages are kept, since the archive soon drops them.
fetch_headers() {
	local tools

	[[ ! -d $entry/headers ]] || return 0
	mkdir -p "$staging/headers"
	mapfile -t tools < <(apt_dependencies "$(headers_package)" '^linux-(headers-.*-common|kbuild-)')
	apt_download "$staging/headers" "$(headers_package)" "${tools[@]}" || return
	mv -T "$staging/headers" "$entry/headers" || [[ -d $entry/headers ]]
}

# Sets $work. kbuild cannot work in a path with a space or a colon, as the cache's may have.
make_work_folder() {
	work=$staging
	if [[ $work == *[^[:alnum:]/._+~-]* ]]; then
		work=$(mktemp -d /tmp/rdmatorture-kbuild.XXXXXX)
		# shellcheck disable=SC2034,SC2004  # common.sh removes it.
		stagings[work]=$work
	fi
}

# Sets $headers, in $work.
unpack_headers() {
	local deb

	for deb in "$entry"/headers/*.deb; do
		dpkg-deb -x "$deb" "$work/root"
	done
	headers=$work/root/usr/src/linux-headers-$release
	# The headers expect to be in /usr/src, and their vmlinux would make kbuild ask for pahole.
	sed -i "s| /usr/src/| $work/root/usr/src/|" "$headers/Makefile"
	rm -f "$headers/vmlinux"
}
