package install

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"time"
)

// checkInstallerImage keeps an image that is absent or unsigned from costing
// the disk, which is cleared before coreos-installer looks for either.
func (j *Job) checkInstallerImage(client *http.Client) error {
	for _, a := range j.arguments {
		if a.flag != imageFile && a.flag != imageURL {
			continue
		}
		find := func(suffix string) error { return findURL(j.ctx, client, a.value, suffix) }
		if a.flag == imageFile {
			find = func(suffix string) error { _, err := os.Stat(a.value + suffix); return err }
		}
		if err := find(""); err != nil {
			return fmt.Errorf("the image of %s in spec.installerArgs cannot be read: %w; correct it", a.flag, err)
		}
		if err := find(".sig"); err != nil {
			return fmt.Errorf("the image of %s in spec.installerArgs has no signature beside it (%w); add the .sig file of its vendor, or name it with its digest in an InstallProfile", a.flag, err)
		}
	}
	return nil
}

// findURL leaves the URL, which may hold a secret, out of its errors.
func findURL(ctx context.Context, client *http.Client, address, suffix string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("it is not a URL")
	}
	request.URL.Path, request.URL.RawPath = request.URL.Path+suffix, request.URL.EscapedPath()+suffix
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("its server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
