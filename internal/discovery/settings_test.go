package discovery

import (
	"reflect"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/api/agentinstall/v1beta1"
	"github.com/rackwake/rackwake/internal/ignition"
	"github.com/rackwake/rackwake/internal/wire"
)

const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl operator"

func argument(value string) v1beta1.InfraEnvSpec {
	return v1beta1.InfraEnvSpec{KernelArguments: []v1beta1.KernelArgument{{Operation: "append", Value: value}}}
}

func TestMistakesNameTheirField(t *testing.T) {
	for _, c := range []struct {
		says string
		spec v1beta1.InfraEnvSpec
	}{
		{"spec.sshAuthorizedKey", v1beta1.InfraEnvSpec{SSHAuthorizedKey: "ssh-rsa nonsense"}},
		{"spec.proxy.httpProxy", v1beta1.InfraEnvSpec{Proxy: &v1beta1.Proxy{HTTPProxy: "https://u:hunter2@p:1"}}},
		{"spec.proxy.httpsProxy", v1beta1.InfraEnvSpec{Proxy: &v1beta1.Proxy{HTTPSProxy: "http://u:hunter2\"@p:1"}}},
		{"spec.proxy.noProxy", v1beta1.InfraEnvSpec{Proxy: &v1beta1.Proxy{NoProxy: "a,$(b)"}}},
		{"spec.ntpSources", v1beta1.InfraEnvSpec{NTPSources: []string{"a;b"}}},
		{"spec.additionalTrustBundle", v1beta1.InfraEnvSpec{AdditionalTrustBundle: "not PEM"}},
		{"spec.ignitionConfigOverride", v1beta1.InfraEnvSpec{IgnitionConfigOverride: "{"}},
		{"use append", v1beta1.InfraEnvSpec{KernelArguments: []v1beta1.KernelArgument{{Operation: "delete", Value: "a"}}}},
		{"a newline", argument("a=\"b\nboot\"")},
		{"boot loaders would alter", argument("a=${net0/mac}")},
		{"iPXE would read as syntax", argument(`a="b && shell"`)},
		{"does not close it", argument(`a="b`)},
		{"its own entry", argument("a b")},
	} {
		if _, err := SettingsOf(&c.spec); err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("wanted %q, got %v", c.says, err)
		}
	}
}

func render(t *testing.T, spec v1beta1.InfraEnvSpec) *Image {
	t.Helper()
	settings, err := SettingsOf(&spec)
	if err != nil {
		t.Fatal(err)
	}
	image, _, err := Render(&Input{Settings: settings, Base: Base{Name: "coreos", Agent: "ab"}, Enrolment: &Enrolment{Token: "t"}, PullSecret: []byte("{}")})
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func TestFilesAsPeopleSaveThemGiveTheSameImage(t *testing.T) {
	const override = "{\"ignition\": {\"version\": \"3.4.0\"},\n\"storage\": {\"files\": [{\"path\": \"/etc/a\"}]}}"
	clean := v1beta1.InfraEnvSpec{
		SSHAuthorizedKey: sshKey, IgnitionConfigOverride: override, AdditionalNTPSources: []string{"a.example", "b.example"},
		Proxy: &v1beta1.Proxy{HTTPProxy: "http://p:3128", NoProxy: ".example,10.0.0.0/8"},
	}
	messy := v1beta1.InfraEnvSpec{
		SSHAuthorizedKey: "\ufeff# mine\r\n" + sshKey + "\r\n\r\n", IgnitionConfigOverride: "\ufeff" + strings.ReplaceAll(override, "\n", "\r\n") + "\r\n",
		AdditionalNTPSources: []string{"A.example, b.example", "a.example"}, AdditionalTrustBundle: "\n",
		Proxy: &v1beta1.Proxy{HTTPProxy: "http://p:3128\n", NoProxy: " .Example, 10.0.0.0/8,.example,"},
	}
	if !reflect.DeepEqual(render(t, clean), render(t, messy)) {
		t.Error("the images differ")
	}
}

func TestProxyStaysTextInUnitsAndShells(t *testing.T) {
	config, err := ignition.Unarchive(render(t, v1beta1.InfraEnvSpec{Proxy: &v1beta1.Proxy{HTTPProxy: "http://u:a%40$b'@p:1"}}).Archive)
	if err != nil {
		t.Fatal(err)
	}
	exports, _ := ignition.FileIn(config, "/etc/profile.d/proxy.sh")
	if !strings.Contains(string(exports), `export HTTP_PROXY='http://u:a%40$b'\''@p:1'`) || !strings.Contains(string(config), `Environment=\"http_proxy=http://u:a%%40$b'@p:1\"`) {
		t.Errorf("%s\n%s", exports, config)
	}
	for _, secret := range []string{"/root/.docker/config.json", wire.BootConfigPath} {
		if !strings.Contains(string(config), `"mode":384,"overwrite":true,"path":"`+secret) {
			t.Errorf("%s is not private: %s", secret, config)
		}
	}
}

func TestPullSecretErrorsQuoteNoCredential(t *testing.T) {
	for _, text := range []string{`hunter2`, `{"auths":{}}`, `{"auths":{"r":{"auth":"hunter2"}}}`, `{"auths":{"r":{"auth":"aHVudGVyMg=="}}}`} {
		if _, err := PullSecret([]byte(text)); err == nil || strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "aHVu") {
			t.Errorf("%s gives %v", text, err)
		}
	}
	if got, err := PullSecret([]byte("\ufeff{\"auths\":\r\n {\"r\": {}}}\r\n")); err != nil || string(got) != `{"auths":{"r":{}}}` {
		t.Errorf("got %s, %v", got, err)
	}
}
