package firstboot

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/mail"
	"slices"
	"unicode/utf8"

	"github.com/rackwake/rackwake/internal/aliases"
	"github.com/rackwake/rackwake/internal/manifest"
	"github.com/rackwake/rackwake/internal/netconfig"
	"github.com/rackwake/rackwake/internal/usertext"
	"github.com/rackwake/rackwake/internal/wire"
)

const cloudConfigHeader = "#cloud-config"

// otherHeaders start the kinds of user data that only cloud-init can judge.
var otherHeaders = []string{"#!", "## template:", "#include", "#cloud-boothook", "#cloud-config-archive", "#cloud-config-jsonp", "#part-handler"}

// maxUserData keeps a grant, and the volume that holds it, small.
const maxUserData = 512 << 10

// CheckUserDataSize is for cloud-init's and Ignition's alike.
func CheckUserDataSize(data []byte) error {
	if len(data) > maxUserData {
		return fmt.Errorf("it has %d bytes and the limit is %d; let it fetch the large parts", len(data), maxUserData)
	}
	return nil
}

// CleanUserData returns a user's cloud-init data in a form that cloud-init
// will act on. Errors never quote it, since it comes from a Secret.
func CleanUserData(raw []byte) ([]byte, error) {
	data := bytes.TrimLeft(usertext.Clean(raw), "\n")
	start := bytes.TrimSpace(data)
	switch {
	case len(start) == 0:
		return nil, nil
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0:
		return nil, errors.New("it is not UTF-8 text; store it uncompressed, and save it as UTF-8")
	case slices.ContainsFunc(otherHeaders, func(h string) bool { return bytes.HasPrefix(start, []byte(h)) }), isMultipart(start):
		return bytes.TrimLeft(data, " \t\n"), nil
	}
	var config map[string]any
	converted, err := manifest.ToJSON(data)
	if err == nil {
		err = json.Unmarshal(converted, &config)
	}
	if errors.Is(err, aliases.ErrTooMany) {
		return nil, err
	}
	if err != nil {
		var line int
		if at := bytes.Index([]byte(err.Error()), []byte("line ")); at >= 0 {
			_, _ = fmt.Sscanf(err.Error()[at:], "line %d", &line) // Without a number, the general message follows.
		}
		if line > 0 {
			return nil, fmt.Errorf("its YAML is wrong, or repeats a key, near line %d; correct it", line)
		}
		return nil, errors.New("it is neither a cloud-config nor a script; start it with #! or #cloud-config")
	}
	if _, isIgnition := config["ignition"]; isIgnition {
		return nil, errors.New("it is an Ignition config, and the profile has firstBoot: CloudInit; change one of them")
	}
	if !bytes.HasPrefix(data, []byte(cloudConfigHeader)) {
		data = append([]byte(cloudConfigHeader+"\n"), data...)
	}
	return data, nil
}

func isMultipart(data []byte) bool {
	message, err := mail.ReadMessage(bytes.NewReader(data))
	if err != nil {
		return false
	}
	_, parameters, err := mime.ParseMediaType(message.Header.Get("Content-Type"))
	return err == nil && parameters["boundary"] != ""
}

type metaData struct {
	InstanceID string   `json:"instance-id"`
	Hostname   string   `json:"local-hostname"`
	PublicKeys []string `json:"public-keys,omitempty"`
}

type trustConfig struct {
	// MergeHow adds to the user's own list instead of replacing it.
	MergeHow string              `json:"merge_how"`
	CACerts  map[string][]string `json:"ca_certs"`
}

// CloudInit returns the files of a NoCloud volume.
func (in *Input) CloudInit(secrets Secrets) ([]wire.File, error) {
	meta, err := json.Marshal(metaData{InstanceID: "rackwake-" + secrets.Attempt, Hostname: in.Hostname, PublicKeys: in.SSHKeys})
	if err != nil {
		return nil, err
	}
	// Users cannot know the attempt's ID, so their data cannot hold the boundary.
	message := &parts{boundary: "rackwake-" + secrets.Attempt}
	fmt.Fprintf(message, "Content-Type: multipart/mixed; boundary=%q\nMIME-Version: 1.0\n", message.boundary)
	if isMultipart(in.UserData) {
		fmt.Fprintf(message, "\n--%s\n%s\n", message.boundary, in.UserData)
	} else if len(in.UserData) > 0 {
		// cloud-init tells the kind of plain text from its first line.
		message.add("text/plain", "user-data", in.UserData)
	}
	if in.TrustBundle != "" {
		config, err := json.Marshal(trustConfig{"list(append)+dict(no_replace,recurse_list)", map[string][]string{"trusted": splitPEM(in.TrustBundle)}})
		if err != nil {
			return nil, err
		}
		message.add("text/cloud-config", "rackwake-trust", append([]byte(cloudConfigHeader+"\n"), config...))
	}
	// Scripts run in the order of their names, and the user's may install kubeadm.
	first := "#!/bin/sh\n"
	if in.Kubeadm != nil {
		first += noteCertificate
	}
	message.add("text/x-shellscript", "00-rackwake", []byte(first+beginResuming))
	message.add("text/x-shellscript", scriptName, []byte(in.script(secrets)+endResuming))
	fmt.Fprintf(message, "\n--%s--\n", message.boundary)
	return append([]wire.File{{Name: "meta-data", Content: meta}, {Name: "user-data", Content: message.Bytes()}}, in.networkConfig()...), nil
}

// networkConfig does not leave DHCP to cloud-init, which would use the first card alone, under another client ID than discovery's.
func (in *Input) networkConfig() []wire.File {
	if leased := netconfig.Leased(&in.Inventory); len(in.Network) == 0 && leased != nil {
		return []wire.File{leased.CloudInit()}
	}
	return in.Network
}

func splitPEM(bundle string) []string {
	var blocks []string
	for block := range bytes.SplitAfterSeq([]byte(bundle), []byte("-----END CERTIFICATE-----\n")) {
		if len(block) > 0 {
			blocks = append(blocks, string(block))
		}
	}
	return blocks
}

// parts writes MIME. A user's own MIME message nests whole, headers and all,
// which mime/multipart cannot do.
type parts struct {
	bytes.Buffer
	boundary string
}

func (p *parts) add(contentType, name string, content []byte) {
	fmt.Fprintf(p, "\n--%s\nContent-Type: %s; charset=utf-8\nContent-Transfer-Encoding: base64\nContent-Disposition: attachment; filename=%q\n\n", p.boundary, contentType, name)
	for line := range slices.Chunk([]byte(base64.StdEncoding.EncodeToString(content)), 76) {
		p.Write(line)
		p.WriteByte('\n')
	}
}
