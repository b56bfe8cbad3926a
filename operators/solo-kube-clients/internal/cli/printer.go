package cli

import (
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// printer puts results on standard output, and notices on standard error. Where that is a terminal, its last line shows
// progress.
type printer struct {
	stdout, stderr io.Writer
	// width is 0 unless standard error is a terminal.
	width  int
	suffix string

	mu      sync.Mutex
	showing bool
	counts  plan.Counts
}

func newPrinter(stdout, stderr io.Writer) *printer {
	p := &printer{stdout: stdout, stderr: stderr, counts: plan.Counts{}}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		if p.width, _, _ = term.GetSize(int(file.Fd())); p.width <= 0 {
			p.width = 80
		}
	}
	return p
}

func (p *printer) write(to io.Writer, text string, isProgress bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.showing {
		_, _ = io.WriteString(p.stderr, "\r\x1b[K")
	}
	p.showing = isProgress && text != ""
	_, _ = io.WriteString(to, text)
}

func (p *printer) print(text string) { p.write(p.stdout, strings.TrimSuffix(text, "\n")+"\n", false) }

// Write takes the server's warnings.
func (p *printer) Write(text []byte) (int, error) {
	p.write(p.stderr, string(text), false)
	return len(text), nil
}

func (p *printer) Notice(text string) { p.write(p.stderr, text+"\n", false) }

// Progress keeps to one line, because only that can be erased.
func (p *printer) Progress(text string) {
	if p.width > 0 {
		line := []rune(strings.Join(strings.Fields(text), " "))
		p.write(p.stderr, string(line[:min(len(line), p.width-1)]), true)
	}
}

func (p *printer) Done(step plan.Step) {
	p.counts[step.Action]++
	if step.Action != plan.Unchanged {
		p.print(step.Description() + p.suffix)
	}
}

func (p *printer) notes(planned plan.Plan) {
	for _, note := range planned.Notes() {
		p.Notice(note)
	}
}

func (p *printer) printSummary() {
	if len(p.counts) > 0 {
		p.print(p.counts.String() + p.suffix)
	}
}
