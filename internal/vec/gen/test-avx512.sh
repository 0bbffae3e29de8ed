#!/usr/bin/env bash
# Runs the tests of package vec on an emulated Skylake-X, for machines that lack
# AVX-512. The emulated machine has no network and no disk.
#
# Usage: test-avx512.sh KERNEL [TEST FLAGS...]
#
# KERNEL is an x86-64 Linux image, such as boot/vmlinuz-* from the package that
# Debian's linux-image-cloud-amd64 depends on. Also needed, from Debian 12:
#   bochs bochs-term bochsbios vgabios busybox-static cpio isolinux syslinux-common xorriso
set -euo pipefail

kernel=$(realpath "${1:?usage: test-avx512.sh KERNEL [TEST FLAGS...]}")
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/root" "$work/cd"
CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go test -C "$(dirname "$0")/.." -c -ldflags=-s -o "$work/root/vec.test"
cd "$work"

cp /bin/busybox root/
cat >root/init <<END
#!/busybox sh
/vec.test -test.v -rapid.nofailfile ${*@Q}
echo "exit status \$?"
/busybox sleep 1
/busybox poweroff -f
END
chmod +x root/init
(cd root && find . | cpio --quiet -o -H newc) >cd/initrd

# Linux turns AVX off when it sees the sizes that Bochs 2.7 reports for compacted
# register state, so that feature is hidden.
cp "$kernel" cd/linux
cp /usr/lib/ISOLINUX/isolinux.bin /usr/lib/syslinux/modules/bios/ldlinux.c32 cd/
echo 'default linux initrd=initrd console=ttyS0,115200 quiet mitigations=off clearcpuid=xsaves,xsavec,pku' >cd/isolinux.cfg
xorriso -report_about sorry -as mkisofs -quiet -o cd.iso -b isolinux.bin -no-emul-boot -boot-load-size 4 -boot-info-table cd

cat >bochsrc <<END
cpu: model=corei7_skylake_x, ips=200000000, reset_on_triple_fault=0
megs: 512
ata0-master: type=cdrom, path=cd.iso, status=inserted
boot: cdrom
com1: enabled=1, mode=file, dev=serial.log
display_library: term
speaker: enabled=0
sound: driver=dummy
log: bochs.log
panic: action=fatal
END
# Debian's build starts in its debugger, and powering off counts as a failure.
printf 'continue\nquit\n' >commands
TERM=dumb nice timeout 900 bochs -q -f bochsrc -rc commands </dev/null >screen.log 2>&1 || true

cat serial.log || tail screen.log bochs.log
grep -q 'instruction set: avx512' serial.log
grep -q '^exit status 0' serial.log
