package tripleo

import (
	"embed"
	"net/netip"
	"strings"
	"text/template"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
)

// trainTemplateName makes the tree's expander write one <role>-nic-template.yaml for each role.
const trainTemplateName = "nic-template.role.j2.yaml"

//go:embed nics-*.j2
var nicFiles embed.FS

// The usual delimiters are left to Jinja.
var nicSources = template.Must(template.New("").Delims("<%", "%>").ParseFS(nicFiles, "*.j2"))

func wallabyTemplateName(r *role) string { return r.lower() + "-nic-template.j2" }

func (m *model) nicTemplates() (map[string]string, error) {
	var data struct{ APIRoute string }
	if m.APIServiceIP != "" {
		address, err := netip.ParseAddr(m.APIServiceIP)
		if err != nil || address.Zone() != "" {
			return nil, failed(ospv1.ReasonClusterServiceIPError, "the cluster IP of Kubernetes' API is %.80q, which is not an IP address; correct it", m.APIServiceIP)
		}
		// The pod network of a virtual machine has an IPv4 gateway only.
		if address.Is4() {
			data.APIRoute = address.String() + "/32"
		}
	}
	files := map[string]string{}
	for _, r := range m.nodeRoles {
		if !r.vm {
			continue
		}
		source, name := "nics-17.j2", wallabyTemplateName(r)
		if m.isTrain() {
			source, name = "nics-16.j2", trainTemplateName
		}
		var text strings.Builder
		if err := nicSources.ExecuteTemplate(&text, source, data); err != nil {
			return nil, err
		}
		files[name] = text.String()
	}
	return files, nil
}
