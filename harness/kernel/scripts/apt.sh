# shellcheck shell=bash
# Debian packages, without root and without installing them. Needs common.sh.

readonly APT_STATE=$RDT_CACHE/apt
apt_refreshed=

# apt_private TOOL ARGUMENTS...: apt-get or apt-cache, with package lists of our own.
apt_private() {
	"$1" -c "$APT_STATE/apt.conf" -o Dir::State::Lists="$APT_STATE/lists" \
		-o Dir::Cache="$APT_STATE/cache" "${@:2}"
}

# apt_tool TOOL ARGUMENTS...: with the system's lists, until they have failed us.
apt_tool() {
	if [[ $apt_refreshed ]]; then
		apt_private "$@"
	else
		"$@"
	fi
}

# apt_prepare: settings that keep apt's hooks and locks away from the system.
apt_prepare() {
	mkdir -p "$APT_STATE"/{lists,cache/archives}/partial
	printf '%s\n' '#clear APT::Update::Pre-Invoke;' '#clear APT::Update::Post-Invoke;' \
		'#clear APT::Update::Post-Invoke-Success;' 'Acquire::Languages "none";' \
		"APT::Sandbox::User \"$(id -un 2>/dev/null || echo root)\";" >"$APT_STATE/apt.conf.$$"
	mv "$APT_STATE/apt.conf.$$" "$APT_STATE/apt.conf"
}

# apt_refresh: at most once a run. Sets $apt_trouble if some list could not be fetched.
apt_refresh() {
	[[ ! $apt_refreshed ]] || return 0
	progress "Updating the package lists in $APT_STATE"
	lock apt
	apt_prepare
	apt_trouble=$(apt_private apt-get -qq update 2>&1 | grep -m 1 -E '^E:|^W: Failed' || true)
	unlock apt
	apt_refreshed=yes
}

# apt_field PACKAGE[=VERSION] FIELD: nothing, if apt does not know the package.
apt_field() {
	apt_tool apt-cache -o APT::Cache::Pattern-Only=true --no-all-versions show "$1" 2>/dev/null |
		awk -v name="${1%%[:=]*}" -v field="$2:" '$1 == "Package:" { ours = $2 == name }
			ours && $1 == field && !done++ { sub(/^[^ ]* /, ""); print }' || true
}

# apt_knows PACKAGE[=VERSION]: refreshes the lists before it says no.
apt_knows() {
	[[ $(apt_field "$1" Filename) ]] && return
	apt_refresh
	[[ $(apt_field "$1" Filename) ]]
}

# apt_dependencies PACKAGE REGEX: the names that match, one a line.
apt_dependencies() {
	apt_field "$1" Depends | tr ',|' '\n' | awk -v wanted="$2" '$1 ~ wanted { print $1 }'
}

# apt_download FOLDER PACKAGE[=VERSION]...: on failure, sets $apt_trouble.
apt_download() {
	progress "Fetching ${*:2}"
	apt_trouble=$(cd "$1" && apt_tool apt-get -qq download "${@:2}" 2>&1) && return
	apt_trouble=$(grep -m 1 '^E:' <<<"$apt_trouble" || true)
	return 1
}

# with_fresh_lists COMMAND...: stale lists name files that are gone, so a failure gets a second try.
with_fresh_lists() {
	local was_refreshed=$apt_refreshed

	"$@" && return
	[[ ! $was_refreshed ]] || return 1
	apt_refresh
	"$@"
}

require_apt() {
	hash apt-get dpkg-deb 2>/dev/null ||
		fail "$UNAVAILABLE" "$1 needs apt-get and dpkg-deb, which this system lacks: $2"
}

# unpack_source DEB FOLDER [MEMBER]: the kernel tree in a linux-source package, or a part of it.
unpack_source() {
	dpkg-deb --fsys-tarfile "$1" | tar -xO --wildcards './usr/src/linux-source-*.tar.xz' |
		xz -dc -T0 | tar -x -C "$2" --strip-components=1 --no-same-owner --wildcards "${@:3}"
}
