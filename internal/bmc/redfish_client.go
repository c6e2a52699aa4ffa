package bmc

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"regexp"
	"strings"

	"github.com/stmcginnis/gofish"
	"github.com/stmcginnis/gofish/common"

	"github.com/rackwake/rackwake/internal/usertext"
)

const (
	maxAnswerBytes = 4 << 20
	maxMembers     = 64
)

// BMCs repeat the image's URL in their errors.
var imageToken = regexp.MustCompile(`/images\\?/[\w-]{20,}`)

// link is Redfish's pointer to another resource.
type link struct {
	Path string `json:"@odata.id"`
}

// client uses basic authentication, so it holds none of a BMC's few sessions.
type client struct {
	api       *gofish.APIClient
	transport *guarded
	access    Access
}

// guarded bounds what a BMC can send, and stops at its first refusal of the password.
type guarded struct {
	*http.Transport
	refused bool
	// changeSent is set once the last change has had a connection.
	changeSent bool
}

func (g *guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.refused {
		return nil, ErrCredentials
	}
	// A handshake is slow on a BMC, so reads share a connection. A change cannot be sent again, so it risks no stale one.
	ctx, changes := request.Context(), request.Method != http.MethodGet
	if changes {
		g.CloseIdleConnections()
		g.changeSent = false
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { g.changeSent = true }})
	}
	request = request.Clone(ctx)
	request.Close = changes
	response, err := g.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	g.refused = response.StatusCode == http.StatusUnauthorized && request.Header.Get("Authorization") != ""
	response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	// Go would follow with a read, which looks like success.
	if changes && hasMoved(response) {
		response.StatusCode = http.StatusTemporaryRedirect
	}
	return response, nil
}

// hasMoved reports a redirect to another spelling of the same resource, as from HTTP to HTTPS.
func hasMoved(response *http.Response) bool {
	to, err := response.Location()
	from, status := response.Request.URL, response.StatusCode
	return err == nil && (status == http.StatusMovedPermanently || status == http.StatusFound) && to.String() != from.String() &&
		to.Hostname() == from.Hostname() && strings.TrimSuffix(to.Path, "/") == strings.TrimSuffix(from.Path, "/")
}

// cipherSuites adds RSA key exchange, which is all that some BMCs have. Go still prefers the others.
func cipherSuites() (ids []uint16) {
	for _, suite := range tls.CipherSuites() {
		ids = append(ids, suite.ID)
	}
	return append(ids, tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384, tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
}

func connect(ctx context.Context, access Access) (*client, error) {
	config := &tls.Config{InsecureSkipVerify: access.Insecure, CipherSuites: cipherSuites()} //nolint:gosec // The host's spec asks for it.
	// A compressed answer gets a weak ETag, which the BMC then refuses.
	c := &client{access: access, transport: &guarded{Transport: &http.Transport{TLSClientConfig: config, DisableCompression: true}}}
	var err error
	c.api, err = gofish.ConnectContext(ctx, gofish.ClientConfig{
		Endpoint: access.Host, Username: access.Username, Password: access.Password, BasicAuth: true,
		HTTPClient: &http.Client{Transport: c.transport, Timeout: Timeout},
	})
	if err != nil {
		c.transport.CloseIdleConnections()
		return nil, c.explain("show its Redfish service", err)
	}
	return c, nil
}

// refusal is an answer with an error status.
type refusal struct {
	status  int
	message string
	// body is never shown, since it may repeat a secret.
	body string
}

func (r refusal) Error() string { return r.message }

func statusOf(err error) int {
	answer, _ := errors.AsType[refusal](err)
	return answer.status
}

// explain gives the same text for the same trouble, so that a status settles.
func (c *client) explain(action string, err error) error {
	if err == nil {
		return nil
	}
	if answer, ok := errors.AsType[*common.Error](err); ok {
		if answer.HTTPReturnedStatusCode == http.StatusUnauthorized {
			return ErrCredentials
		}
		detail := answer.Message
		if len(answer.ExtendedInfos) > 0 {
			// iLO gives the cause only as an ID.
			info := answer.ExtendedInfos[0]
			detail = cmp.Or(info.Message, strings.TrimSpace(info.MessageID+" "+strings.Join(info.MessageArgs, " ")), detail)
		}
		if c.access.Password != "" {
			detail = strings.ReplaceAll(detail, c.access.Password, "…")
		}
		detail = usertext.Printable(imageToken.ReplaceAllString(detail, "/images/…"), 300)
		return refusal{answer.HTTPReturnedStatusCode, fmt.Sprintf("the BMC %s would not %s: it answered %d %s", c.access.Host, action, answer.HTTPReturnedStatusCode, detail), answer.Error()}
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return Unreachable{Untrusted: true, error: fmt.Errorf("the certificate of the BMC %s is not trusted; add its CA to this system's, or set disableCertificateVerification", c.access.Host)}
	}
	failure, isRequest := errors.AsType[*url.Error](err)
	switch network, isNetwork := errors.AsType[*net.OpError](err); {
	case errors.Is(err, ErrCredentials):
		return ErrCredentials
	case isRequest && failure.Timeout():
		err = errors.New("no answer in time")
	case isNetwork:
		err = network.Err
	case isRequest:
		err = failure.Err
	}
	return Unreachable{error: fmt.Errorf("the BMC %s did not %s (%s); check its address and the route to it", c.access.Host, action, usertext.Printable(err.Error(), 200))}
}

// get returns a resource and its ETag.
func get[T any](c *client, path string) (*T, string, error) {
	// A link must not send the password to another machine.
	if !strings.HasPrefix(path, "/") {
		return nil, "", fmt.Errorf("the BMC %s gave a link that is not a path; update its firmware", c.access.Host)
	}
	action := "show " + usertext.Printable(path, 200)
	response, err := c.api.Get(path)
	if err != nil {
		return nil, "", c.explain(action, err)
	}
	defer func() { _ = finish(response, nil) }()
	resource := new(T)
	return resource, response.Header.Get("ETag"), c.explain(action, json.NewDecoder(response.Body).Decode(resource))
}

func members(c *client, collection link) ([]link, error) {
	if collection.Path == "" {
		return nil, nil
	}
	list, _, err := get[struct{ Members []link }](c, collection.Path)
	if statusOf(err) == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return list.Members[:min(len(list.Members), maxMembers)], nil
}

func finish(response *http.Response, err error) error {
	if err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // Reading it lets the connection be used again.
		_ = response.Body.Close()
	}
	return err
}

func (c *client) post(action, path, body string) error {
	if !strings.HasPrefix(path, "/") {
		return noEffect{fmt.Errorf("the BMC %s offers no way to %s", c.access.Host, action)}
	}
	c.transport.changeSent = false
	failure := finish(c.api.Post(path, json.RawMessage(body)))
	if failure != nil && !c.transport.changeSent {
		return noEffect{c.explain(action, failure)}
	}
	return c.explain(action, failure)
}

// patch tries a fresh ETag twice, and then its other forms, since some BMCs never accept their own.
func (c *client) patch(action, path, body string) (err error) {
	same := func(tag string) string { return tag }
	for _, form := range []func(string) string{
		same, same, func(tag string) string { return strings.TrimPrefix(tag, "W/") }, func(string) string { return "*" }, func(string) string { return "" },
	} {
		resource, tag, failure := get[struct {
			Tag string `json:"@odata.etag"`
		}](c, path)
		if failure != nil {
			return failure
		}
		headers := map[string]string{}
		if tag = form(cmp.Or(tag, usertext.Printable(resource.Tag, 200))); tag != "" {
			headers["If-Match"] = tag
		}
		err = c.explain(action, finish(c.api.PatchWithHeaders(path, json.RawMessage(body), headers)))
		if status := statusOf(err); status != http.StatusPreconditionFailed && status != http.StatusPreconditionRequired {
			break
		}
	}
	return err
}
