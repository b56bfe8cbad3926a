// Command compat fails if one of the named modules would break the users of its last release, or of the commit in $BASE. Run it from the tools folder.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/microoperators/microoperators/tools/internal/compat"
)

func main() {
	root, err := filepath.Abs("..")
	for _, module := range os.Args[1:] {
		base, problem := compat.Check(context.Background(), root, module, os.Getenv("BASE"))
		switch err = errors.Join(err, problem); {
		case problem != nil:
		case base == "":
			fmt.Println("compat:", module, "has no release to compare with")
		default:
			fmt.Println("compat:", module, "suits the users of", base)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "compat:", err)
		os.Exit(1)
	}
}
