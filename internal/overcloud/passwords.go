package overcloud

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.yaml.in/yaml/v3"
	"golang.org/x/crypto/ssh"

	ospv1 "github.com/rackwake/rackwake/api/openstack/v1beta1"
	"github.com/rackwake/rackwake/internal/usertext"
)

var (
	passwordUsers = strings.Fields(`Admin Aodh Barbican Ceilometer CephGrafanaAdmin CephDashboardAdmin Cinder Congress Designate Ec2Api Glance Gnocchi
		HAProxyStats Heat HeatStackDomainAdmin Ironic LibvirtTLS Manila Mistral MysqlClustercheck MysqlMariabackup Neutron Nova Novajoin Octavia Panko
		Placement Rpc Notify Rabbit Redis Sahara Swift Zaqar`)
	secretLengths = map[string]int{
		"AdminToken": 25, "CeilometerMeteringSecret": 25, "EtcdInitialClusterToken": 25, "NeutronMetadataProxySharedSecret": 25,
		"OctaviaCaKeyPassphrase": 25, "OctaviaHeartbeatKey": 25, "SwiftHashSuffix": 25,
		"MysqlRootPassword": 10, "HorizonSecret": 10, "PcsdPassword": 16, "RabbitCookie": 20, "SnmpdReadonlyUserPassword": 24,
		"HeatAuthEncryptionKey": 32, "OctaviaServerCertsKeyPassphrase": 32, "PacemakerRemoteAuthkey": 4096,
	}
	fernetKeys = strings.Fields("KeystoneCredential0 KeystoneCredential1 KeystoneFernetKey0 KeystoneFernetKey1 BarbicanSimpleCryptoKek")
	cephKeys   = strings.Fields("CephClientKey CephManilaClientKey CephRgwKey")
)

// Passwords returns an environment file with every password that TripleO needs. It adds the
// missing ones to an existing file, and returns a complete one as it is. Errors never quote it.
func Passwords(existing []byte) ([]byte, error) {
	document, parameters, err := readPasswords(existing)
	if err != nil {
		return nil, err
	}
	// Decoding follows anchors and merges, and refuses a repeated key.
	var known map[string]yaml.Node
	if parameters.Decode(&known) != nil {
		return nil, errors.New("parameter_defaults is not a map, or repeats a name; correct it")
	}
	makers, size := passwordMakers(known), len(parameters.Content)
	for _, name := range sortedKeys(makers) {
		if _, ok := known[name]; !ok {
			value, err := makers[name]()
			if err != nil {
				return nil, err
			}
			parameters.Content = append(parameters.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, value)
			known[name] = *value
		}
	}
	if len(parameters.Content) == size {
		return existing, nil
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(document), encoder.Close())
	return out.Bytes(), err
}

// PasswordsRecord is among a control plane's records once its passwords are complete.
const PasswordsRecord = "Secret/" + ospv1.PasswordsSecret

// LostPasswords returns the problem of a file that was complete and no longer is, as when the user's first,
// short one is applied again. A name that a later release adds must be left out here, or every overcloud would wait.
func LostPasswords(plane *ospv1.OpenStackControlPlane, text []byte) *Problem {
	if !slices.Contains(Records(plane), PasswordsRecord) {
		return nil
	}
	lost := MissingPasswords(text)
	if len(lost) == 0 {
		return nil
	}
	return waiting(ospv1.ReasonRecordMissing, "%s no longer has %s; put them back from a backup or the last version, or to have new ones remove the annotation %s from %s",
		PasswordsRecord, Few(lost), ospv1.RecordsAnnotation, ID(plane))
}

// MissingPasswords returns none for a file that cannot be read.
func MissingPasswords(text []byte) []string {
	var known map[string]yaml.Node
	_, parameters, err := readPasswords(text)
	if readable := err == nil && parameters.Decode(&known) == nil; !readable {
		return nil
	}
	return slices.DeleteFunc(sortedKeys(passwordMakers(nil)), func(name string) bool { _, has := known[name]; return has })
}

// MisplacedPasswords returns a key of the Secret that seems to hold what belongs under the right one, or "".
func MisplacedPasswords(data map[string][]byte) string {
	if _, present := data[ospv1.PasswordsKey]; present {
		return ""
	}
	signs := append(sortedKeys(passwordMakers(nil)), "parameter_defaults")
	for _, key := range sortedKeys(data) {
		text := key + "\n" + string(usertext.Clean(data[key]))
		if slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) }) {
			return key
		}
	}
	return ""
}

// readPasswords keeps nodes, so that a value such as 0123 is written back as it was.
func readPasswords(text []byte) (document, parameters *yaml.Node, err error) {
	if document, err = soleDocument(text); err != nil {
		return nil, nil, err
	}
	root := document.Content[0]
	if root.Kind == yaml.MappingNode && root.Decode(&map[string]yaml.Node{}) != nil {
		return nil, nil, errors.New("it repeats a section; put all passwords under one parameter_defaults")
	}
	if len(root.Content) == 0 && root.Kind == yaml.MappingNode {
		root.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Value: "parameter_defaults"}, mapping()}
	}
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if root.Content[i].Value == "parameter_defaults" {
			if root.Content[i+1].Tag == "!!null" || root.Content[i+1].Kind == yaml.MappingNode && len(root.Content[i+1].Content) == 0 {
				root.Content[i+1] = mapping()
			}
			return document, root.Content[i+1], nil
		}
	}
	return nil, nil, errors.New("it has no parameter_defaults; put the passwords under that key")
}

// soleDocument reads to the end, since whatever it left unread would be missing from the completed file.
func soleDocument(text []byte) (*yaml.Node, error) {
	var found *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(usertext.Clean(text))); ; {
		next := &yaml.Node{}
		switch err := decoder.Decode(next); {
		case errors.Is(err, io.EOF):
			return cmp.Or(found, &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{mapping()}}), nil
		case err != nil:
			return nil, errors.New("it is not valid YAML; correct it")
		case next.Content[0].Tag == "!!null":
		case found != nil:
			return nil, errors.New("it has a second YAML document; put all passwords under one parameter_defaults")
		default:
			found = next
		}
	}
}

type passwordMaker func() (*yaml.Node, error)

func passwordMakers(known map[string]yaml.Node) map[string]passwordMaker {
	of := func(text func() string) passwordMaker {
		return func() (*yaml.Node, error) { return quoted(text()), nil }
	}
	makers := map[string]passwordMaker{
		"CephClusterFSID":  of(uuid.NewString),
		"DesignateRndcKey": of(func() string { return base64.StdEncoding.EncodeToString(randomBytes(32)) }),
		"MigrationSshKey":  migrationKey,
		// Its name sorts after those of the two keys that it repeats.
		"KeystoneFernetKeys": func() (*yaml.Node, error) {
			keys := mapping()
			for _, number := range []string{"0", "1"} {
				key := known["KeystoneFernetKey"+number]
				if key.Alias != nil {
					key = *key.Alias
				}
				keys.Content = append(keys.Content, quoted("/etc/keystone/fernet-keys/"+number), mapping(quoted("content"), quoted(key.Value)))
			}
			return keys, nil
		},
	}
	for _, user := range passwordUsers {
		makers[user+"Password"] = of(func() string { return randomText(25) })
	}
	for name, length := range secretLengths {
		makers[name] = of(func() string { return randomText(length) })
	}
	for _, name := range fernetKeys {
		makers[name] = of(func() string { return base64.URLEncoding.EncodeToString(randomBytes(32)) })
	}
	for _, name := range cephKeys {
		makers[name] = of(cephKey)
	}
	return makers
}

func mapping(pairs ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: pairs}
}

func quoted(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Style: yaml.DoubleQuotedStyle}
}

func randomBytes(count int) []byte {
	data := make([]byte, count)
	_, _ = rand.Read(data) // It never fails.
	return data
}

// randomText has letters and digits only, since passwords end up in URLs.
func randomText(length int) string {
	text := make([]byte, 0, length)
	for len(text) < length {
		letters := []byte(base64.RawURLEncoding.EncodeToString(randomBytes(48)))
		text = append(text, slices.DeleteFunc(letters, func(c byte) bool { return c == '-' || c == '_' })...)
	}
	return string(text[:length])
}

// cephKey is a type (AES), a time of creation, a length and the key.
func cephKey() string {
	key := binary.LittleEndian.AppendUint16(nil, 1)
	key = binary.LittleEndian.AppendUint32(key, uint32(time.Now().Unix()))
	key = binary.LittleEndian.AppendUint32(key, 0)
	key = binary.LittleEndian.AppendUint16(key, 16)
	return base64.StdEncoding.EncodeToString(append(key, randomBytes(16)...))
}

func migrationKey() (*yaml.Node, error) {
	key, err := rsa.GenerateKey(rand.Reader, 3072)
	if err != nil {
		return nil, err
	}
	public, err := ssh.NewPublicKey(&key.PublicKey)
	if err != nil {
		return nil, err
	}
	private := quoted(string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	private.Style = yaml.LiteralStyle
	return mapping(quoted("private_key"), private, quoted("public_key"), quoted(strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public))))), nil
}
