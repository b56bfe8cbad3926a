// Command generate writes each named operator's chart values, and its page of fields. Run it from the tools folder.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/microoperators/microoperators/tools/internal/fields"
	"github.com/microoperators/microoperators/tools/internal/values"
)

func main() {
	for _, name := range os.Args[1:] {
		valuesErr := values.Generate("..", name)
		fieldsErr := fields.Generate("..", name)
		if err := errors.Join(valuesErr, fieldsErr); err != nil {
			fmt.Fprintln(os.Stderr, "generate:", err)
			os.Exit(1)
		}
	}
}
