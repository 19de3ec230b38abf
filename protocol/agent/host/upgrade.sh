# LANGUAGE keeps apt's messages in English without changing the locale of the packages' scripts.
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 LANGUAGE=C
errors=$(mktemp) || exit
trap 'rm -f "$errors"' EXIT

# DPkg::Lock::Timeout would wait for dpkg's lock alone, not for those of the lists and the archives.
apt_get() {
	tries=300
	while :; do
		apt-get -q "$@" 2>"$errors"
		status=$?
		tries=$((tries - 1))
		if [ $status = 0 ] || [ $tries = 0 ] || ! grep -q '^E: Could not get lock' "$errors"; then
			cat "$errors"
			return $status
		fi
		sleep 2
	done
}

# Without Error-Mode, a mirror that is down is only a warning.
apt_get -o APT::Update::Error-Mode=any update &&
	apt_get -y --with-new-pkgs -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold upgrade
