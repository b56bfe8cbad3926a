package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestProgressIsOneLineOfATerminalAndNothingElsewhere(t *testing.T) {
	for width, want := range map[int]string{0: "result\n", 8: "1 of 2:\r\x1b[K2 of 2:\r\x1b[Kresult\nwait é\r\x1b[K"} {
		var screen strings.Builder
		p := newPrinter(&screen, &screen)
		p.width = width
		p.Progress("1 of 2: a")
		p.Progress("2 of 2: b")
		p.print("result")
		p.Progress("wait\né")
		p.Progress("")
		NewWithT(t).Expect(screen.String()).To(Equal(want))
	}
}
