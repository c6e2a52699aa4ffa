package firstboot

// cloud-init runs user scripts once, even if a reboot cuts them short. So the first of them has each later
// boot run ours, until that has succeeded. The turn of per-boot scripts has passed by then.
const (
	scriptName = "zz-rackwake"
	perBoot    = "/var/lib/cloud/scripts/per-boot"
	resumePath = perBoot + "/rackwake"

	// Ours is detached there, or a hub out of reach would hold up every boot for a day.
	beginResuming = `mkdir -p ` + perBoot + `
cat >` + resumePath + ` <<END
#!/bin/sh
setsid $(dirname "$0")/` + scriptName + ` </dev/null >>/var/log/cloud-init-output.log 2>&1 &
END
chmod 700 ` + resumePath + `
sync
`
	endResuming = "if [ -e " + resumePath + " ]; then rm " + resumePath + "; sync; fi\n"
)
