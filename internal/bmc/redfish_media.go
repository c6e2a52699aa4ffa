package bmc

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	mountAction, ejectAction = "mount the image", "eject its virtual media"
	mountPoll                = time.Second
)

// mountPatience is a variable for the tests' sake.
var mountPatience = 30 * time.Second

type drive struct {
	path       string
	MediaTypes []string
	Image      string
	Inserted   bool
	Actions    struct {
		Insert action `json:"#VirtualMedia.InsertMedia"`
		Eject  action `json:"#VirtualMedia.EjectMedia"`
	}
}

// loaded returns the first drive that is not empty, or nil.
func loaded(drives []*drive) *drive {
	for _, d := range drives {
		if d.Inserted {
			return d
		}
	}
	return nil
}

// rank puts the drive with a hub's image first, and last those that may serve only the BMC's own console.
func (d *drive) rank() int {
	switch {
	case d.Inserted && imageToken.MatchString(d.Image):
		return 0
	case d.Actions.Insert.Target != "":
		return 1
	}
	return 2
}

// drives returns the virtual CD drives as they are now, the likeliest first.
func (m *redfish) drives() ([]*drive, error) {
	if len(m.drivePaths) > 0 {
		return m.drivesAt(m.drivePaths)
	}
	if found, err := m.drivesIn(m.system.VirtualMedia); len(found) > 0 || err != nil {
		return found, err
	}
	for _, path := range m.system.Links.ManagedBy {
		manager, _, err := get[struct{ VirtualMedia link }](m.client, path.Path)
		if err != nil {
			return nil, err
		}
		if found, err := m.drivesIn(manager.VirtualMedia); len(found) > 0 || err != nil {
			return found, err
		}
	}
	return nil, nil
}

func (m *redfish) drivesIn(collection link) ([]*drive, error) {
	slots, err := members(m.client, collection)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, slot := range slots {
		paths = append(paths, slot.Path)
	}
	found, err := m.drivesAt(paths)
	for _, d := range found {
		m.drivePaths = append(m.drivePaths, d.path)
	}
	return found, err
}

// drivesAt passes over a slot that the BMC will not show, as long as it shows a CD drive.
func (m *redfish) drivesAt(paths []string) (found []*drive, refused error) {
	for _, path := range paths {
		switch d, _, err := get[drive](m.client, path); {
		case Answered(err):
			refused = err
		case err != nil:
			return nil, err
		case slices.Contains(d.MediaTypes, "CD") || slices.Contains(d.MediaTypes, "DVD"):
			d.path, found = path, append(found, d)
		}
	}
	if len(found) == 0 {
		return nil, refused
	}
	slices.SortStableFunc(found, func(a, b *drive) int { return a.rank() - b.rank() })
	return found, nil
}

func (m *redfish) Eject() error {
	drives, err := m.drives()
	if d := loaded(drives); d != nil {
		return m.eject(d)
	}
	return err
}

func (m *redfish) eject(d *drive) (err error) {
	switch {
	case !d.Inserted:
		return nil // Ejecting an empty drive is an error on many BMCs.
	case d.Actions.Eject.Target == "":
		err = m.patchDrive(ejectAction, d, "null", false)
	default:
		err = m.post(ejectAction, d.Actions.Eject.Target, "{}")
	}
	// Some do it, and answer with an error.
	if Answered(err) {
		if now, _, unread := get[drive](m.client, d.path); unread == nil && !now.Inserted {
			return nil
		}
	}
	return err
}

// patchDrive is for a drive with no actions. Some of those need Inserted, and others refuse it.
func (m *redfish) patchDrive(action string, d *drive, image string, inserted bool) error {
	err := m.patch(action, d.path, fmt.Sprintf(`{"Image":%s,"Inserted":%t}`, image, inserted))
	if answer, _ := errors.AsType[refusal](err); answer.status == http.StatusBadRequest {
		// The refusal that is not about that field has the cause.
		if again := m.patch(action, d.path, fmt.Sprintf(`{"Image":%s}`, image)); again == nil || strings.Contains(answer.body, "Inserted") {
			return again
		}
	}
	return err
}

func (m *redfish) Insert(url string) error {
	drives, err := m.drives()
	switch {
	case err != nil:
		return err
	case len(drives) == 0:
		return fmt.Errorf("the BMC %s %w", m.access.Host, ErrNoDrive)
	case slices.ContainsFunc(drives, func(d *drive) bool { return d.Inserted && d.Image == url }):
		return nil
	}
	// A drive may take only uploads, or only the console's media, and says so only when it is tried.
	var first error
	for _, d := range drives {
		if err := m.eject(d); err != nil {
			return err
		}
		if err = m.insert(d, url); err == nil {
			return m.awaitMount(d, url)
		} else if status := statusOf(err); status != http.StatusBadRequest && status != http.StatusMethodNotAllowed {
			return err
		} else if first == nil {
			first = err
		}
	}
	if first.Error() != err.Error() {
		return fmt.Errorf("%w; and for its last drive, %w", first, err)
	}
	return err
}

func (m *redfish) insert(d *drive, url string) (err error) {
	image, _ := json.Marshal(url) // A string always marshals.
	if d.Actions.Insert.Target == "" {
		return m.patchDrive(mountAction, d, string(image), true)
	}
	// Inserted and WriteProtected default to true, and some BMCs refuse to be told so.
	// Others insist on one or both of these, and name them in their refusal.
	scheme, _, _ := strings.Cut(url, ":")
	untold := map[string]string{"TransferProtocolType": strings.ToUpper(scheme), "TransferMethod": "Stream"}
	for fields, sent := fmt.Sprintf(`"Image":%s`, image), ""; fields != sent; {
		sent, err = fields, m.post(mountAction, d.Actions.Insert.Target, "{"+fields+"}")
		answer, _ := errors.AsType[refusal](err)
		for name, value := range untold {
			if strings.Contains(answer.body, name) {
				fields += fmt.Sprintf(",%q:%q", name, value)
				delete(untold, name)
			}
		}
	}
	return err
}

// awaitMount is for BMCs that accept an image and mount it later, or never. A reset before that would boot the old disk.
func (m *redfish) awaitMount(d *drive, url string) error {
	for end := time.Now().Add(mountPatience); ; time.Sleep(mountPoll) {
		now, _, err := get[drive](m.client, d.path)
		switch late := time.Now().After(end); {
		case err != nil && (late || !Answered(err)):
			return err
		case err != nil:
		// A drive that only names the image may still have it.
		case now.Inserted || late && now.Image == url:
			return nil
		case late:
			return fmt.Errorf("the BMC %s accepted the image and did not mount it; check that it reaches the hub and trusts its certificate, or set --http-listen", m.access.Host)
		}
	}
}
