package status

import (
	"fmt"
	"strings"
)

// JoinNames lists up to limit names for a message, and counts the rest: "a, b and 3 more".
func JoinNames(names []string, limit int) string {
	if len(names) <= limit {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
}
