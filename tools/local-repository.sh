# Sourced from the repository's root. from_this_checkout COMMAND... runs a command whose git and go
# find the repository's URL in this checkout, and reach no other repository.
checkout=$PWD
from_this_checkout() {
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$checkout.insteadOf" \
		GIT_CONFIG_VALUE_0=https://github.com/microoperators/microoperators \
		GIT_ALLOW_PROTOCOL=file GOPRIVATE=github.com/microoperators/microoperators "$@"
}
