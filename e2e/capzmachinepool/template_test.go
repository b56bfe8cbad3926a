package capzmachinepool_test

import (
	"testing"

	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
)

func TestSubstitute(t *testing.T) {
	g, variables := NewWithT(t), capz.Variables{"NAME": "shop", "EMPTY": ""}
	const template = `${NAME:=a} ${GROUP:=${NAME}-group} ${EMPTY:-https://b} ${KEY:=""} [${EMPTY}] $(POD) ^c$`
	g.Expect(variables.Substitute(template)).
		To(Equal(`shop shop-group https://b "" [] $(POD) ^c$`))
	_, err := variables.Substitute("${MISSING}")
	g.Expect(err).To(MatchError("the variable MISSING is not set"))
}
