module github.com/microoperators/microoperators/operators/solo-kube-clients/test

go 1.26.0

replace (
	github.com/microoperators/microoperators/common => ../../../common
	github.com/microoperators/microoperators/e2e => ../../../e2e
	github.com/microoperators/microoperators/operators/antrea-install => ../../antrea-install
	github.com/microoperators/microoperators/operators/capz-machinepool => ../../capz-machinepool
	github.com/microoperators/microoperators/operators/mcs-cloudmap => ../../mcs-cloudmap
	github.com/microoperators/microoperators/operators/psc => ../../psc
	github.com/microoperators/microoperators/operators/solo-kube-clients => ../
)
