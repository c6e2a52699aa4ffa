package firstboot

import (
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/rackwake/rackwake/internal/usertext"
)

// A host may come up long before its network or its cluster does, so both
// scripts try for a day, which is as long as the hub keeps a join token alive.
const retryLoop = `deadline=$(($(cut -d. -f1 /proc/uptime) + 86400))
until attempt; do
  [ "$(cut -d. -f1 /proc/uptime)" -lt "$deadline" ] || exit 1
  sleep 10
done
`

const (
	nodeCertificate = "/var/lib/kubelet/pki/kubelet-client-current.pem"
	imageChecksum   = "/var/lib/rackwake-image-certificate"
	// An image may hold another node's certificate. One that comes later is this node's, whoever joined it.
	noteCertificate = "cksum " + nodeCertificate + " >" + imageChecksum + " 2>/dev/null\n"
	// Ignition can run nothing early, so it leaves this in place of the checksum.
	notNoted = "later"
)

// lacksKubeadm is the exit status after which Ignition's unit starts again, since one of the user's may be fetching it.
const lacksKubeadm = "75"

const joinFunction = `[ "$(cat ` + imageChecksum + `)" != ` + notNoted + ` ] || ` + noteCertificate + `command -v kubeadm >/dev/null || {
  echo 'rackwake: cannot join until the image or the user data provides kubeadm' | tee /dev/console
  exit ` + lacksKubeadm + `
}
joined() { [ -e ` + nodeCertificate + ` ]; }
if joined && [ "$(cksum ` + nodeCertificate + `)" = "$(cat ` + imageChecksum + `)" ]; then kubeadm reset --force; fi
attempt() {
  joined || kubeadm join %s || joined || { kubeadm reset --force; return 1; }
}
`

// Images have curl or Python, and seldom neither: cloud-init itself needs Python.
const callHomeFunction = `url=%s
token=%s
ca=$(mktemp)
trap 'rm -f "$ca"' EXIT
printf '%%s' %s >"$ca"
attempt() {
  if command -v curl >/dev/null; then
    code=$(printf 'header = "Authorization: Bearer %%s"\n' "$token" |
      curl --config - --silent --show-error --globoff --max-time 30 --cacert "$ca" --data '' --output /dev/null --write-out '%%{http_code}' "$url")
  else
    code=$(TOKEN=$token python3 -c '
import os, ssl, sys, urllib.error, urllib.request as r
q = r.Request(sys.argv[1], b"", {"Authorization": "Bearer " + os.environ["TOKEN"]})
try:
    print(r.urlopen(q, timeout=30, context=ssl.create_default_context(cafile=sys.argv[2])).status)
except urllib.error.HTTPError as e:
    print(e.code)
' "$url" "$ca")
  fi
  echo "rackwake: the hub answered $code"
  case $code in 2?? | 409) ;; *) return 1 ;; esac
}
`

// script returns the shell script that joins or calls home, or "" if there is neither.
func (in *Input) script(secrets Secrets) string {
	quote := usertext.ShellQuote
	var body string
	switch {
	case in.Kubeadm != nil:
		words := []string{quote("--token=" + secrets.Token), quote("--node-name=" + in.Hostname)}
		for _, hash := range in.Kubeadm.CAHashes {
			words = append(words, quote("--discovery-token-ca-cert-hash="+hash))
		}
		body = fmt.Sprintf(joinFunction, strings.Join(append(words, "--", quote(in.Kubeadm.Endpoint)), " "))
	case in.CallHome != nil:
		body = in.CallHome.route() + fmt.Sprintf(callHomeFunction, quote(in.CallHome.URL), quote(secrets.Token), quote(in.CallHome.CA))
	default:
		return ""
	}
	return "#!/bin/sh\nPATH=$PATH:/usr/local/sbin:/usr/local/bin:/opt/bin\n" + body + retryLoop
}

// route decides as the agent does, since Python and an older curl know no subnet in no_proxy.
func (c *CallHome) route() string {
	if c.Proxy.HTTPS == "" {
		return ""
	}
	hub, err := url.Parse(c.URL)
	if err == nil {
		proxy, err := (&httpproxy.Config{HTTPSProxy: c.Proxy.HTTPS, NoProxy: c.Proxy.NoProxy}).ProxyFunc()(hub)
		if err == nil && proxy == nil {
			return "export no_proxy='*'\n"
		}
	}
	return fmt.Sprintf("export https_proxy=%s no_proxy=%s\n", usertext.ShellQuote(c.Proxy.HTTPS), usertext.ShellQuote(c.Proxy.NoProxy))
}
