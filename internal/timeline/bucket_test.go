package timeline

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/rackwake/rackwake/internal/must"
)

// The server stands in for AWS, with and without the right to list.
func TestCheckFindsABucketThatHidesWhatIsAbsent(t *testing.T) {
	t.Setenv("AWS_REGION", "us-east-1")
	for code, status := range map[string]int{"NoSuchKey": http.StatusNotFound, "AccessDenied": http.StatusForbidden} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPut {
				w.WriteHeader(status)
				_, _ = fmt.Fprintf(w, "<Error><Code>%s</Code></Error>", code)
			}
		}))
		err := must.Get(OpenBucket("s3://records", server.URL))(t).Check()
		if server.Close(); (err == nil) != (code == "NoSuchKey") || err != nil && !strings.Contains(err.Error(), "s3:ListBucket") {
			t.Errorf("%s gives %v", code, err)
		}
	}
}
