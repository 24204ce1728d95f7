# Sourced by the scripts that run Windows programs under Debian 12's Wine 8, on a virtual screen.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"
need_packages wine wine64 gcc-mingw-w64-x86-64-win32 xvfb xauth fonts-dejavu-core
# A script that sets $offline runs in a network namespace of its own, which has no connection.
[[ ${WINE_SCREEN:-} ]] || WINE_SCREEN=1 exec ${offline:+unshare --net --map-root-user} \
    xvfb-run -a -s "-screen 0 1920x1080x24" "$0" "$@"
trap '[[ -z ${WINEPREFIX:-} ]] || wineserver --kill || true' EXIT
unset WINEPREFIX
export WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase,mscms=n,b;winedbg.exe,winemenubuilder.exe,mscoree,mshtml=d'
export LC_ALL=C.UTF-8
# Wine hands these on, and they are about Linux.
unset QT_QPA_PLATFORM QUALIPRED_MODELS PYTHONPATH

# Python under Wine needs pipes, not files or a terminal, as its standard streams.
windows() { : | wine "$@" 2>&1 | tr -d '\r'; }

# Make $WINEPREFIX a Windows 10. Wine 8 lacks parts of it that Qt and pydantic link to, so it gets stand-ins.
new_prefix() {
    local system=$WINEPREFIX/drive_c/windows/system32
    library() { x86_64-w64-mingw32-gcc -shared -x c -o "$system/$1" - -ladvapi32; }
    unavailable() { printf '__declspec(dllexport) void *%s(void) { return 0; }\n' "$@"; }
    rm -rf "$WINEPREFIX"
    DISPLAY='' wine winecfg -v win10 >/dev/null 2>&1
    wineserver --wait
    library bcryptprimitives.dll <<'C'
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *buffer, unsigned long long n) { return SystemFunction036(buffer, n); }
C
    unavailable CloseColorProfile GetColorProfileFromHandle OpenColorProfileW WcsCreateIccProfile |
        library mscms.dll
    unavailable ucnv_{open,close,reset,countAvailable,getAvailableName,getName,getStandardName,getMaxCharSize} \
        ucnv_{to,from}U{nicode,CountPending} ucnv_{get,set}{To,From}UCallBack ucnv_cb{To,From}UWriteUChars \
        UCNV_{TO,FROM}_U_CALLBACK_SUBSTITUTE | library icuuc.dll
}
