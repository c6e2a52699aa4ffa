package operand

import (
	"bytes"
	"cmp"
	"net"
	"net/netip"
	"regexp"
	"strings"
	"time"

	hcov1 "github.com/rackwake/rackwake/api/hco/v1"
)

const shortestCertLife = 10 * time.Minute

// overheadForm is CDI's.
var overheadForm = regexp.MustCompile(`^(0(\.\d{1,3})?|1)$`)

func (f *folder) foldStorage() {
	grouped, flat := f.spec.Storage, f.spec.Flat
	f.storage.VMStateStorageClass, _ = twin(f, "storage", "vmStateStorageClass", grouped.VMStateStorageClass, flat.VMStateStorageClass)
	f.storage.ScratchSpaceStorageClass, _ = twin(f, "storage", "scratchSpaceStorageClass", grouped.ScratchSpaceStorageClass, flat.ScratchSpaceStorageClass)
	f.storage.StorageImport, _ = twin(f, "storage", "storageImport", grouped.StorageImport, flat.StorageImport)

	overhead, path := twin(f, "storage", "filesystemOverhead", grouped.FilesystemOverhead, flat.FilesystemOverhead)
	f.storage.FilesystemOverhead = overhead
	shares := map[string]string{"global": cmp.Or(valueOf(overhead).Global, "0")}
	for class, share := range valueOf(overhead).StorageClass {
		shares["storageClass."+class] = share
	}
	for name, share := range shares {
		if !overheadForm.MatchString(share) {
			f.refuse(path+"."+name, `%.80q is not a share from "0" to "1" with at most three decimals`, share)
		}
	}

	f.storageResources, path = either(f, "storage.workloadResourceRequirements", grouped.WorkloadResourceRequirements,
		"resourceRequirements.storageWorkloads", flat.ResourceRequirements.StorageWorkloads)
	f.checkResources(path, f.storageResources)

	f.persistentReservation = grouped.PersistentReservationConfiguration.Enabled
	if f.persistentReservation == nil && f.gates[gatePersistentReservation] {
		f.persistentReservation = new(true)
	}
}

func (f *folder) foldNetwork() {
	grouped, flat := f.spec.Networking, f.spec.Flat
	var path string
	f.network.NetworkBinding, path = twin(f, "networking", "networkBinding", grouped.NetworkBinding, flat.NetworkBinding)
	for name, binding := range f.network.NetworkBinding {
		f.checkResources(path+"."+name+".computeResourceOverhead", binding.ComputeResourceOverhead)
		if name == builtInBinding {
			f.Ignored = append(f.Ignored, path+"."+name)
		}
	}

	f.network.KubeMacPoolConfiguration, path = twin(f, "networking", "kubeMacPoolConfiguration", grouped.KubeMacPoolConfiguration, flat.KubeMacPoolConfiguration)
	f.checkMACRange(path, valueOf(f.network.KubeMacPoolConfiguration))

	server, path := twin(f, "networking", "kubeSecondaryDNSNameServerIP", grouped.KubeSecondaryDNSNameServerIP, flat.KubeSecondaryDNSNameServerIP)
	if address, _ := netip.ParseAddr(server); server != "" && !address.Is4() {
		f.refuse(path, "%.80q is not an IPv4 address", server)
	}
	f.network.KubeSecondaryDNSNameServerIP = server
	f.ovs = strings.EqualFold(strings.TrimSpace(f.annotations[hcov1.OVSAnnotation]), "true")
}

func (f *folder) checkMACRange(path string, pool hcov1.MACRange) {
	if pool == (hcov1.MACRange{}) {
		return
	}
	start, _ := net.ParseMAC(pool.RangeStart)
	end, _ := net.ParseMAC(pool.RangeEnd)
	if len(start) != 6 || len(end) != 6 {
		f.refuse(path, "rangeStart and rangeEnd must both be addresses such as 02:00:00:00:00:00, or both be absent")
	} else if bytes.Compare(start, end) >= 0 {
		f.refuse(path+".rangeEnd", "it must come after rangeStart")
	}
}

func (f *folder) foldCerts() {
	given, path := twin(f, "security", "certConfig", f.spec.Security.CertConfig, f.spec.CertConfig)
	f.certs = valueOf(given)
	ca := f.certLife(path+".ca", &f.certs.CA, 48*time.Hour)
	server := f.certLife(path+".server", &f.certs.Server, 24*time.Hour)
	if ca != 0 && ca < server {
		f.refuse(path+".ca.duration", "%s is below the server's duration, %s", ca, server)
	}
}

func (f *folder) certLife(path string, life *hcov1.CertLife, fallback time.Duration) time.Duration {
	duration := f.duration(path+".duration", &life.Duration, fallback, shortestCertLife)
	renewBefore := f.duration(path+".renewBefore", &life.RenewBefore, fallback/2, shortestCertLife)
	if duration != 0 && renewBefore > duration {
		f.refuse(path+".renewBefore", "%s is above its duration, %s", renewBefore, duration)
	}
	return duration
}
