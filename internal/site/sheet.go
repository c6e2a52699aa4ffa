// Package site turns a spreadsheet of BMCs into manifests. Values in, values out.
package site

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/rackwake/rackwake/internal/usertext"
)

// Limits of a spreadsheet.
const (
	MaxBytes = 16 << 20
	MaxRows  = 20000
)

// columns maps each header, in letters and digits alone, to its column.
var columns = map[string]string{
	"name": "name", "hostname": "name", "bmc": "bmc", "bmcaddress": "bmc", "bmcip": "bmc", "username": "username", "user": "username", "bmcusername": "username",
	"password": "password", "bmcpassword": "password", "mac": "mac", "mac1": "mac", "macaddress": "mac", "mac2": "mac2", "ip": "ip", "ipaddress": "ip",
	"role": "role", "serial": "serial", "serialnumber": "serial",
}

// row is one line of cells under their columns. Its number is the spreadsheet's.
type row struct {
	number int
	cells  map[string]string
	// overlong is set if there is text past the header's last cell.
	overlong bool
}

func columnOf(header string) string {
	return columns[strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, header)]
}

func decode(data []byte) (string, error) {
	switch {
	case len(data) > MaxBytes:
		return "", fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")) || bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("it is a workbook; save the sheet as CSV")
	}
	// Excel's plain CSV is in the system's code page.
	if data = usertext.Clean(data); !utf8.Valid(data) {
		data, _ = charmap.Windows1252.NewDecoder().Bytes(data) // Every byte has a meaning there.
	}
	return string(data), nil
}

// readRows finds the separator and the header, whatever stands above that.
func readRows(data []byte) ([]row, error) {
	text, err := decode(data)
	if err != nil {
		return nil, err
	}
	for line, rest := 1, text; rest != "" && line <= 50; line++ {
		first, after, _ := strings.Cut(rest, "\n")
		for _, separator := range ",;\t" {
			headers, _ := reader(first, separator).Read() // A line that is not CSV is no header.
			for i := range headers {
				headers[i] = columnOf(headers[i])
			}
			if slices.Contains(headers, "name") && slices.Contains(headers, "bmc") {
				return rowsUnder(headers, reader(after, separator), line)
			}
		}
		rest = after
	}
	return nil, errors.New("no row among the first 50 has the headers name and bmc; add one")
}

func reader(text string, separator rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes, r.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return r
}

func rowsUnder(headers []string, r *csv.Reader, headerLine int) (rows []row, err error) {
	for i, name := range headers {
		if name != "" && slices.Index(headers, name) < i {
			return nil, fmt.Errorf("row %d has two columns that mean %s; remove or rename one", headerLine, name)
		}
	}
	for wrapped := 0; ; {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, err
		}
		line, _ := r.FieldPos(0)
		next := row{number: headerLine + line - wrapped, cells: map[string]string{}}
		for i, cell := range cells {
			// A cell with several lines is still one row of the sheet.
			wrapped += strings.Count(cell, "\n")
			if i < len(headers) && headers[i] != "" && strings.TrimSpace(cell) != "" {
				next.cells[headers[i]] = strings.TrimSpace(cell)
			}
			next.overlong = next.overlong || i >= len(headers) && strings.TrimSpace(cell) != ""
			if strings.Contains(cell, "\n") && (i < len(headers) && headers[i] != "" || strings.HasSuffix(cell, "\n") && strings.ContainsRune(cell, r.Comma)) {
				return nil, fmt.Errorf("row %d has a line break in a cell, or a quote that is not closed; correct it", next.number)
			}
		}
		if len(next.cells) > 0 {
			rows = append(rows, next)
		}
		if len(rows) > MaxRows {
			return nil, fmt.Errorf("it has more than the limit of %d hosts", MaxRows)
		}
	}
}
