package gce

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

const maxPageSize = 500

type listWire[W any] struct {
	Kind          string `json:"kind"`
	ID            string `json:"id"`
	Items         []W    `json:"items,omitempty"`
	NextPageToken string `json:"nextPageToken,omitempty"`
	SelfLink      string `json:"selfLink"`
}

// listMoment is the time whose state a list shows.
func (s *Simulator) listMoment() time.Time {
	return s.now.Add(-time.Duration(s.settings.ListLag))
}

// list serves one page of the rows in the call's collection.
//
// Assumption: pages are no snapshot; each goes on after the last item of the one before.
func list[R interface{ identity() resource }, W any](c *call, kind string, rows map[ref]R, show func(R) W) (any, *refusal) {
	p, refused := c.paging()
	if refused != nil {
		return nil, refused
	}
	matches, err := compileFilter[W](c.query.Get("filter"))
	if err != nil {
		return nil, invalidField("filter", c.query.Get("filter"), "Invalid list filter expression: %v.", err)
	}

	type entry struct {
		position string
		row      R
	}
	var entries []entry
	for key, row := range rows {
		if key.named("") != c.target {
			continue
		}
		if position := p.position(row.identity()); position > p.after {
			entries = append(entries, entry{position, row})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.position, b.position) })

	page := listWire[W]{Kind: kind, ID: c.target.String(), SelfLink: c.target.url()}
	var last string
	for _, e := range entries {
		item := show(e.row)
		if !matches(&item) {
			continue
		}
		if len(page.Items) == p.size {
			page.NextPageToken = base64.RawURLEncoding.EncodeToString([]byte(p.seal + last))
			break
		}
		page.Items, last = append(page.Items, item), e.position
	}
	return page, nil
}

type paging struct {
	size        int
	newestFirst bool
	after       string
	seal        string // Ties a token to its collection, filter and order.
}

func (c *call) paging() (paging, *refusal) {
	order, token := c.query.Get("orderBy"), c.query.Get("pageToken")
	p := paging{
		newestFirst: order == "creationTimestamp desc",
		seal:        fmt.Sprintf("%08x", crc32.ChecksumIEEE(fmt.Appendln(nil, c.target, c.query.Get("filter"), order))),
	}
	if !p.newestFirst && order != "" && order != "name" {
		return p, invalidField("orderBy", order, "Only sorting by name or creationTimestamp desc is supported.")
	}
	asked, err := strconv.Atoi(cmp.Or(c.query.Get("maxResults"), "0"))
	if err != nil || asked < 0 || asked > maxPageSize {
		return p, invalidField("maxResults", c.query.Get("maxResults"), "Must be from 0 to %d.", maxPageSize)
	}
	p.size = min(cmp.Or(asked, maxPageSize), c.settings.PageSize)
	if token == "" {
		return p, nil
	}
	decoded, err := base64.RawURLEncoding.DecodeString(token)
	after, sealed := strings.CutPrefix(string(decoded), p.seal)
	if err != nil || !sealed {
		return p, invalidField("pageToken", token, "Supplied restart token is not valid for this request.")
	}
	p.after = after
	return p, nil
}

// position sorts as the list does.
func (p paging) position(r resource) string {
	if p.newestFirst {
		return fmt.Sprintf("%020d", math.MaxUint64-r.id)
	}
	return r.ref.name
}
