package overcloud

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/testenv"
)

// clientRole is upstream's client pod, which has no counterpart here.
const clientRole = "OpenstackClientopenstackclient"

// goldenStep is a file of upstream's expectations, with the edit that leads to it. A NetConfig in the file is input too.
type goldenStep struct {
	file string
	edit func(*Objects)
}

func controllers(count int, marked string, networks ...string) func(*Objects) {
	return func(o *Objects) {
		plane := ensure(&o.ControlPlanes, "overcloud", &o.NetConfigs[0])
		metav1.SetMetaDataAnnotation(&plane.ObjectMeta, ospv1.DeleteHostsAnnotation, marked)
		plane.Spec.VirtualMachineRoles = map[string]ospv1.VMRole{"controller": {RoleCount: count, VMTemplate: ospv1.VMTemplate{RoleName: "Controller", Networks: networks}}}
	}
}

func TestReservationsMatchUpstreams(t *testing.T) {
	dir := filepath.Join(testenv.ConformanceData(t), "platform", "golden")
	const two = "controller-0,controller-1"
	addresses := []goldenStep{
		{"01", nil}, {"02", controllers(0, "", "ctlplane")}, {"03", controllers(1, "", "ctlplane")}, {"04", nil}, {"05", nil}, {"06", nil},
		{"07", controllers(3, "", "ctlplane")}, {"08", controllers(1, two, "ctlplane")}, {"09", nil}, {"11", controllers(1, "", "ctlplane", "internal_api")},
	}
	for folder, steps := range map[string][]goldenStep{
		"ip-reservation-ipv4": addresses, "ip-reservation-ipv6": addresses,
		"mac-reservation": {{"01", nil}, {"02", nil}, {"03", nil}, {"04", nil}, {"05", controllers(0, "", "ctlplane")}, {"06", controllers(3, "", "ctlplane")}, {"07", controllers(1, two, "ctlplane")}},
		"common":          {{"create_openstacknetconfig", nil}, {"scale_up_openstackcontrolplane_3_controllers", controllers(3, "")}},
		"baremetalset-scale": {{"01", nil}, {"02", controllers(0, "")}, {"04", func(o *Objects) {
			ensure(&o.BaremetalSets, "compute", &o.NetConfigs[0]).Spec = ospv1.BaremetalSetSpec{RoleName: "Compute", Count: 2, Networks: []string{"ctlplane", "internal_api", "tenant"}}
		}}, {"08", nil}},
	} {
		t.Run(folder, func(t *testing.T) {
			var objects Objects
			compared := 0
			for _, step := range steps {
				want := readGolden(t, filepath.Join(dir, folder, step.file+"-assert.yaml"), &objects)
				if step.edit != nil {
					step.edit(&objects)
				}
				objects = must.Get(Settle(objects))(t)
				got := reservationsIn(&objects)
				for record, expected := range reservationsIn(&want) {
					// Upstream's files leave out the MACs that it draws at random.
					maps.DeleteFunc(got[record], func(key, _ string) bool { return expected[key] == "" && strings.Contains(key, " on ") })
					if compared += len(expected); !equality.Semantic.DeepEqual(got[record], expected) {
						t.Errorf("step %s: %s has\n%v\nand upstream's has\n%v", step.file, record, got[record], expected)
					}
				}
			}
			if t.Logf("%d reservations were compared", compared); compared < 10 {
				t.Error("that is too few")
			}
		})
	}
}

// readGolden returns the file's records, and merges its NetConfig into the objects.
func readGolden(t *testing.T, path string, objects *Objects) (want Objects) {
	for document := range strings.SplitSeq(string(must.Get(os.ReadFile(path))(t)), "\n---") {
		var header metav1.PartialObjectMetadata
		must.Succeed(t, yaml.Unmarshal([]byte(document), &header))
		var into Object
		switch header.Kind {
		case "OpenStackNetConfig":
			into = ensure(&objects.NetConfigs, header.Name, &header)
		case "OpenStackNet":
			into = ensure(&want.Nets, header.Name, &header)
		case "OpenStackMACAddress":
			into = ensure(&want.MACAddresses, header.Name, &header)
		default:
			continue
		}
		must.Succeed(t, yaml.Unmarshal([]byte(document), into))
	}
	// A record that is listed for another field says nothing about reservations.
	want.Nets = slices.DeleteFunc(want.Nets, func(net ospv1.OpenStackNet) bool { return net.Spec.RoleReservations == nil })
	want.MACAddresses = slices.DeleteFunc(want.MACAddresses, func(macs ospv1.OpenStackMACAddress) bool { return macs.Spec.RoleReservations == nil })
	return want
}

// reservationsIn flattens each record, by its ID.
func reservationsIn(o *Objects) map[string]map[string]string {
	records := map[string]map[string]string{}
	for i, net := range o.Nets {
		flat := map[string]string{}
		for role, held := range net.Spec.RoleReservations {
			for position, reservation := range held.Reservations {
				if role != clientRole {
					flat[fmt.Sprint(role, position)] = fmt.Sprint(reservation, held.AddToPredictableIPs)
				}
			}
		}
		records[ID(&o.Nets[i])] = flat
	}
	for i, record := range o.MACAddresses {
		flat := map[string]string{}
		for role, held := range record.Spec.RoleReservations {
			for host, macs := range held.Reservations {
				flat[host] = fmt.Sprint(role, macs.Deleted)
				for network, mac := range macs.Reservations {
					flat[host+" on "+network] = mac
				}
			}
		}
		records[ID(&o.MACAddresses[i])] = flat
	}
	return records
}
