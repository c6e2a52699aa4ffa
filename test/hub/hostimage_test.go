package hub_test

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	metal3 "github.com/rackwake/rackwake/api/metal3/v1alpha1"
	"github.com/rackwake/rackwake/internal/agent/agenttest"
	"github.com/rackwake/rackwake/internal/agent/sim"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/iso/isotest"
	"github.com/rackwake/rackwake/internal/must"
	"github.com/rackwake/rackwake/internal/overlay"
	"github.com/rackwake/rackwake/test/rig"
)

type hostImage = metal3.PreprovisioningImage

func hostImageManifest(name, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: metal3.io/v1alpha1, kind: PreprovisioningImage, metadata: {name: %s, %s}, spec: {%s}}", name, metadata, spec)
}

func networkData(name, address string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {nmstate: "\uFEFFinterfaces:\r\n- {name: eth0, type: ethernet, ipv4: {enabled: true, address: [{ip: %s, prefix-length: '24'}]}}\r\n"}}`, name, address)
}

func verdict(i *hostImage) string {
	ready, failed := meta.FindStatusCondition(i.Status.Conditions, "Ready"), meta.FindStatusCondition(i.Status.Conditions, "Error")
	if ready == nil || failed == nil || ready.ObservedGeneration != i.Generation || failed.ObservedGeneration != i.Generation || ready.Reason != failed.Reason {
		return ""
	}
	return fmt.Sprintf("Ready=%s Error=%s %s %s", ready.Status, failed.Status, ready.Reason, failed.Message)
}

func (s *site) hostImageSays(name string, texts ...string) *hostImage {
	s.t.Helper()
	return await(s, name, func(i *hostImage) bool { return holdsAll(verdict(i), texts) })
}

func ignitionURL(imageURL string) string {
	return imageURL[:strings.LastIndex(imageURL, "/")] + "/discovery.ign"
}

// bootable gives an image's URL the form that boot takes.
func bootable(imageURL string) *v1beta1.InfraEnv {
	env := &v1beta1.InfraEnv{}
	env.Status.ISODownloadURL, env.Status.BootArtifacts.DiscoveryIgnitionURL = imageURL, ignitionURL(imageURL)
	return env
}

// ownImage makes an image for one host of the InfraEnv "lab".
func (s *site) ownImage(name string) *v1beta1.InfraEnv {
	s.t.Helper()
	s.add(hostImageManifest(name, "labels: {"+v1beta1.InfraEnvLabel+": lab}", "acceptFormats: [iso]"))
	return bootable(s.hostImageSays(name, "Ready=True").Status.ImageURL)
}

func TestOpenShiftsOwnImagesAreLeftAlone(t *testing.T) {
	s := newSite(t)
	s.namespace = "openshift-machine-api"
	must.Succeed(t, client.IgnoreAlreadyExists(s.Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}})))
	s.add(hostImageManifest("theirs", "", "acceptFormats: [iso]"), hostImageManifest("ours", "annotations: {rackwake.dev/base-image: built-in}", "acceptFormats: [iso]"))
	ours, theirs := s.hostImageSays("ours", "Ready=True"), await(s, "theirs", func(*hostImage) bool { return true })
	if len(theirs.Finalizers)+len(theirs.Status.Conditions) > 0 {
		t.Errorf("the hub has taken %+v", theirs)
	}
	s.remove(ours)
	s.remove(theirs)
	s.awaitGone(ours)
}

func TestHostImageIsReplacedInTheOrderThatMetal3Needs(t *testing.T) {
	s := newSite(t)
	s.add(hostImageManifest("node-7", "finalizers: [example.test/hold]", "architecture: amd64, acceptFormats: [initrd, iso], networkDataName: net"))
	s.hostImageSays("node-7", "Ready=False Error=True MissingNetworkData", "/net does not exist")
	s.add(networkData("net", "10.7.0.2"))
	first := s.hostImageSays("node-7", "Ready=True Error=False ImageSuccess")
	secret := &corev1.Secret{}
	must.Succeed(t, s.Get(t.Context(), s.key("net"), secret))
	if status := first.Status; status.Architecture != "amd64" || status.Format != "initrd" || status.NetworkData != (metal3.SecretStatus{Name: "net", Version: secret.ResourceVersion}) ||
		secret.Labels["environment.metal3.io"] != "baremetal" || len(secret.OwnerReferences) != 1 || !bytes.Equal(s.fetch(status.KernelURL).Body, isotest.Kernel) {
		t.Errorf("the status is %+v and the Secret has %+v", status, secret.ObjectMeta)
	}
	config := s.fetch(ignitionURL(first.Status.ImageURL)).Body
	if name := must.Get(ignition.FileIn(config, "/etc/hostname"))(t); string(name) != "node-7\n" || bytes.Contains(config, []byte("agent.json")) {
		t.Errorf("the config is %s", config)
	}

	changes := must.Get(s.Watch(t.Context(), &metal3.PreprovisioningImageList{}, &client.ListOptions{Namespace: s.namespace, Raw: &metav1.ListOptions{ResourceVersion: first.ResourceVersion, TimeoutSeconds: new(int64(90))}}))(t)
	defer changes.Stop()
	s.add(networkData("other", "10.7.0.3"))
	s.edit(first, "spec: {networkDataName: other}")
	var steps []string
	for change := range changes.ResultChan() {
		i := change.Object.(*hostImage)
		if ready, _, _ := strings.Cut(verdict(i), " "); ready != "" {
			steps = append(steps, fmt.Sprint(ready, " old:", i.Status.ImageURL == first.Status.ImageURL, " none:", i.Status.ImageURL+i.Status.KernelURL == ""))
			if ready == "Ready=True" {
				break
			}
		}
	}
	if want := []string{"Ready=False old:true none:false", "Ready=False old:false none:true", "Ready=True old:false none:false"}; !slices.Equal(slices.Compact(steps), want) {
		t.Errorf("the steps were %q", steps)
	}
	s.answers(first.Status.ImageURL, http.StatusGone)
	if must.Succeed(t, s.Get(t.Context(), s.key("net"), secret)); len(secret.OwnerReferences) > 0 {
		t.Error("the image still owns a Secret that it no longer uses")
	}

	second := s.hostImageSays("node-7", "Ready=True")
	s.remove(first)
	await(s, "node-7", func(i *hostImage) bool { return i.DeletionTimestamp != nil })
	s.answers(second.Status.ImageURL, http.StatusPartialContent)
	s.edit(first, "metadata: {finalizers: [%s]}", metal3.ImageFinalizer)
	s.awaitGone(first)
	s.answers(second.Status.ImageURL, http.StatusGone)
}

func TestHostImageFollowsItsSecretsContentAndNotItsVersion(t *testing.T) {
	s := newSite(t)
	s.add(networkData("net", "10.7.0.2"), hostImageManifest("node-7", "", "acceptFormats: [iso], networkDataName: net"))
	first := s.hostImageSays("node-7", "Ready=True").Status
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "net"}}
	urlAfter := func(change string) string {
		t.Helper()
		s.edit(secret, "%s", change)
		version := await(s, "net", func(*corev1.Secret) bool { return true }).ResourceVersion
		return await(s, "node-7", func(i *hostImage) bool {
			return i.Status.NetworkData.Version == version && strings.HasPrefix(verdict(i), "Ready=True")
		}).Status.ImageURL
	}
	if urlAfter("metadata: {labels: {team: db}}") != first.ImageURL {
		t.Fatal("a label on the Secret replaced the image")
	}
	s.answers(first.ImageURL, http.StatusPartialContent)
	s.answers(urlAfter(`stringData: {nmstate: "interfaces: [{name: eth0, type: ethernet, ipv4: {enabled: true, dhcp: true}}]"}`), http.StatusPartialContent)
	s.answers(first.ImageURL, http.StatusGone)
}

func TestBadHostImageSaysWhy(t *testing.T) {
	s := newSite(t)
	s.infraEnv("lab", "")
	s.add(rig.InfraEnvManifest("broken", "sshAuthorizedKey: x"), `{apiVersion: v1, kind: Secret, metadata: {name: keyless}, stringData: {other: x}}`, networkData("bad", "10.7.0.300"))
	const label = "labels: {" + v1beta1.InfraEnvLabel + ": "
	for i, c := range []struct{ metadata, spec, verdict, says string }{
		{"", "acceptFormats: [iso], architecture: s390x", "Error=True ConfigurationError", "no image for s390x"},
		{"", "", "Error=True ConfigurationError", "spec.acceptFormats"},
		{"", "acceptFormats: [iso], networkDataName: keyless", "Error=True ImageBuildInvalid", "no key named nmstate"},
		{"", "acceptFormats: [iso], networkDataName: bad", "Error=True ImageBuildInvalid", "10.7.0.300"},
		{label + "lab}", "", "Error=True UnsupportedImageFormat", ""},
		{label + "absent}", "acceptFormats: [iso]", "Error=False InfraEnvNotAvailable", ""},
		{label + "lab}", "acceptFormats: [iso], architecture: aarch64", "Error=True InfraEnvArchMismatch", "x86_64"},
		{label + "broken}", "acceptFormats: [iso]", "Error=True ImageCreationError", "spec.sshAuthorizedKey"},
	} {
		name := fmt.Sprint("image-", i)
		s.add(hostImageManifest(name, c.metadata, c.spec))
		if status := s.hostImageSays(name, "Ready=False "+c.verdict, c.says).Status; status.ImageURL+status.KernelURL != "" {
			t.Errorf("%s has %+v", name, status)
		}
	}
}

func TestHostImageEnrolsOneMachineWithItsOwnNetwork(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	s.add(networkData("net", "10.7.0.2"), hostImageManifest("node-7", "labels: {"+v1beta1.InfraEnvLabel+": lab}", "acceptFormats: [initrd, iso], architecture: x86_64, networkDataName: net"))
	image := s.hostImageSays("node-7", "Ready=True Error=False InfraEnvAvailable")
	if image.Status.Format != "iso" || image.Status.ImageURL == env.Status.ISODownloadURL || image.Status.NetworkData.Version == "" {
		t.Errorf("the status is %+v", image.Status)
	}
	m := s.boot(bootable(image.Status.ImageURL), 0)
	await(s, "node-7", func(i *hostImage) bool { return i.Annotations["rackwake.dev/pinned-host"] == m.name })
	_, err := s.speaker(m.config, sim.Inventory(s.namespace, 1)).register()
	must.Contain(t, fmt.Sprint(err), "belongs to another machine")
	s.profile("os", "None", "")
	m.install("os")
	must.Contain(t, string(m.bootFiles()["network-config"]), "10.7.0.2/24")

	s.edit(env, "spec: {sshAuthorizedKey: %s}", sshKey)
	await(s, "node-7", func(i *hostImage) bool {
		if i.Status.ImageURL == "" {
			t.Fatal("the URL was cleared during the cool-down")
		}
		return i.Status.ImageURL != image.Status.ImageURL
	})
	s.remove(image)
	s.awaitGone(image)
	eventually(t, "the token is revoked", func() bool {
		_, err := s.speaker(m.config, m.inventory).register()
		return strings.Contains(fmt.Sprint(err), "no longer valid")
	})
}

func TestAHostsImageExpiresWhileItsInfraEnvHasNone(t *testing.T) {
	s := newSite(t)
	env := s.infraEnv("lab", "")
	url := s.ownImage("node").Status.ISODownloadURL
	expiring := func() (count int) {
		var secrets corev1.SecretList
		must.Succeed(t, s.List(t.Context(), &secrets, client.InNamespace(s.namespace), client.HasLabels{overlay.PlaceLabel}))
		return len(slices.DeleteFunc(secrets.Items, func(secret corev1.Secret) bool { return secret.Annotations["rackwake.dev/replaced"] == "" }))
	}
	s.edit(env, "metadata: {annotations: {rackwake.dev/base-image: absent}}")
	eventually(t, "the InfraEnv's image and the host's expire", func() bool { return expiring() == 2 })
	s.answers(url, http.StatusPartialContent)
	s.edit(env, "metadata: {annotations: {rackwake.dev/base-image: null}}")
	await(s, "node", func(i *hostImage) bool { return i.Status.ImageURL == url })
	eventually(t, "neither expires", func() bool { return expiring() == 0 })
}

func TestRevokingAnInfraEnvRevokesItsHostsImages(t *testing.T) {
	for name, revoke := range map[string]func(*site, *v1beta1.InfraEnv){
		"a new ID": func(s *site, env *v1beta1.InfraEnv) {
			s.edit(env, "metadata: {annotations: {rackwake.dev/id: after-the-leak}}")
		},
		"a new object": func(s *site, env *v1beta1.InfraEnv) { s.remove(env); s.awaitGone(env); s.infraEnv("lab", "") },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			env := s.infraEnv("lab", "")
			leaked := s.ownImage("node").Status
			config, inventory := s.bootConfig(leaked.BootArtifacts.DiscoveryIgnitionURL), sim.Inventory(s.namespace, 0)
			isRevoked := func() {
				t.Helper()
				_, err := s.speaker(config, inventory).register()
				if status := s.fetch(leaked.ISODownloadURL).Status; status == http.StatusOK || !strings.Contains(fmt.Sprint(err), "no longer valid") {
					t.Errorf("the leaked URL gives %d, and its token %v", status, err)
				}
			}
			revoke(s, env)
			s.imageOtherThan("lab", env.Status.ISODownloadURL)
			isRevoked()
			fresh := await(s, "node", func(i *hostImage) bool {
				return i.Status.ImageURL != leaked.ISODownloadURL && strings.Contains(verdict(i), "Ready=True")
			})
			isRevoked()
			s.speaker(s.bootConfig(ignitionURL(fresh.Status.ImageURL)), inventory).registerAsAgentsDo()
		})
	}
}

func TestHostImageOnARamdiskCarriesTheBasesOverride(t *testing.T) {
	s := coreOSSite(t)
	kernel, initrd := agenttest.Serve(t, isotest.Kernel), agenttest.Serve(t, isotest.Initrd)
	s.add(fmt.Sprintf(`{apiVersion: rackwake.dev/v1alpha1, kind: BaseImage, metadata: {name: ironic}, spec: {architecture: x86_64, version: "1", kernel: {url: %q, sha256: %q}, initrd: {url: %q, sha256: %q},
		ignitionOverride: '{"ignition":{"version":"3.2.0"},"systemd":{"units":[{"name":"ironic-agent.service"}]}}'}}`, kernel.URL, kernel.SHA256, initrd.URL, initrd.SHA256), networkData("net", "10.7.0.2"))
	s.baseSays("ironic", "True")
	s.add(hostImageManifest("node-7", "", "acceptFormats: [iso, initrd], networkDataName: net"))
	status := s.hostImageSays("node-7", "Ready=True").Status
	if status.Format != "initrd" || !bytes.Equal(s.fetch(status.KernelURL).Body, isotest.Kernel) || !bytes.HasPrefix(s.fetch(status.ImageURL).Body, isotest.Initrd) {
		t.Errorf("the status is %+v", status)
	}
	must.Contain(t, string(s.fetch(ignitionURL(status.ImageURL)).Body), "ironic-agent.service", "/etc/NetworkManager/system-connections/eth0.nmconnection")
	s.infraEnv("lab", "")
	s.imageSays("lab", "the built-in image")
}
