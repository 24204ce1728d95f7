; A per-user installer. archives.py defines VERSION, PROGRAM, SIZE_KB, OUTPUT and REMOVALS.
Target amd64-unicode
ManifestDPIAware true
RequestExecutionLevel user
; LZMA would take ten times as long to build, and longer to install.
SetCompressor zlib

!include MUI2.nsh
!include WinVer.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Qualipred"
!define CASE_TYPE "Qualipred.Case"
; Started without a launcher, so that the taskbar shows and pins the Start-menu entry.
!define WINDOW "-m qualipred_gui.main"

Name "Qualipred"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\Qualipred"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"
BrandingText "Qualipred ${VERSION}"
VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Qualipred"
VIAddVersionKey FileDescription "Qualipred setup"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "The Qualipred authors"

!define MUI_ICON "${PROGRAM}/qualipred.ico"
!define MUI_UNICON "${PROGRAM}/qualipred.ico"
!define MUI_LICENSEPAGE_TEXT_BOTTOM "The licences of the parts that others wrote are in Help > About."
!define MUI_LICENSEPAGE_BUTTON "&Next >"
!define MUI_FINISHPAGE_RUN "$INSTDIR\qualipred-gui.exe"
!define MUI_FINISHPAGE_TEXT "Qualipred is in the Start menu.$\r$\n$\r$\nBefore you use it for casework, \
    choose Help > Check this installation, and keep the record that it writes."
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Qualipred will be removed. Your cases, exports and settings stay."
!insertmacro MUI_PAGE_LICENSE "${PROGRAM}/LICENSE.txt"
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

!macro Refuse WHY
    MessageBox MB_ICONSTOP "${WHY}" /SD IDOK
    SetErrorLevel 2
    Quit
!macroend

; Windows lets nobody write to a library that is in use, and every version of Python loads this one.
!macro RefuseIfRunning
    ${If} ${FileExists} "$INSTDIR\vcruntime140.dll"
        ClearErrors
        FileOpen $0 "$INSTDIR\vcruntime140.dll" a
        ${If} ${Errors}
            !insertmacro Refuse "Qualipred is running. Close it, and try again."
        ${EndIf}
        FileClose $0
    ${EndIf}
!macroend

!macro EditPath VERB
    ExecWait '"$INSTDIR\pythonw.exe" "$INSTDIR\bin\path_entry.py" ${VERB}' $0
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
!macroend

!macro AnnounceFileTypes
    System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
    ${IfNot} ${AtLeastBuild} 17763
        MessageBox MB_ICONEXCLAMATION|MB_OKCANCEL \
            "Qualipred needs Windows 10 (version 1809) or later. Install it all the same?" /SD IDOK IDOK +2
        Quit
    ${EndIf}
FunctionEnd

Section
    !insertmacro RefuseIfRunning
    ; An earlier version's packages must not stay beside ours.
    ${If} ${FileExists} "$INSTDIR\qualipred.ico"
    ${AndIf} ${FileExists} "$INSTDIR\uninstall.exe"
        ExecWait '"$INSTDIR\uninstall.exe" /S _?=$INSTDIR'
    ${ElseIf} ${FileExists} "$INSTDIR\python.exe"
        !insertmacro Refuse "$INSTDIR holds another Python. Choose an empty folder."
    ${EndIf}

    SetOutPath "$INSTDIR"
    ; First, so that an installation that was cut short can be removed or repeated.
    ClearErrors
    WriteUninstaller "$INSTDIR\uninstall.exe"
    ${If} ${Errors}
        !insertmacro Refuse "You may not write to $INSTDIR. Choose a folder of your own."
    ${EndIf}
    File "${PROGRAM}/qualipred.ico"
    File /r /x qualipred.ico "${PROGRAM}/*"

    SetOutPath "$DOCUMENTS"
    CreateShortcut "$SMPROGRAMS\Qualipred.lnk" "$INSTDIR\pythonw.exe" "${WINDOW}" "$INSTDIR\qualipred.ico" \
        0 SW_SHOWNORMAL "" "Find the faces in footage that are worth your time"
    !insertmacro EditPath add

    WriteRegStr HKCU "Software\Classes\.qcase" "" "${CASE_TYPE}"
    WriteRegStr HKCU "Software\Classes\${CASE_TYPE}" "" "Qualipred case"
    WriteRegStr HKCU "Software\Classes\${CASE_TYPE}\DefaultIcon" "" "$INSTDIR\qualipred.ico"
    WriteRegStr HKCU "Software\Classes\${CASE_TYPE}\shell\open" "FriendlyAppName" "Qualipred"
    WriteRegStr HKCU "Software\Classes\${CASE_TYPE}\shell\open\command" "" \
        '"$INSTDIR\pythonw.exe" ${WINDOW} "%1"'
    !insertmacro AnnounceFileTypes

    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayName" "Qualipred"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayVersion" "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "DisplayIcon" "$INSTDIR\qualipred.ico"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "InstallLocation" "$INSTDIR"
    WriteRegStr HKCU "${UNINSTALL_KEY}" "UninstallString" '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL_KEY}" "QuietUninstallString" '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "EstimatedSize" ${SIZE_KB}
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoModify" 1
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" "NoRepair" 1
SectionEnd

Section Uninstall
    !insertmacro RefuseIfRunning
    !insertmacro EditPath remove
    Delete "$SMPROGRAMS\Qualipred.lnk"
    ReadRegStr $0 HKCU "Software\Classes\.qcase" ""
    ${If} $0 == "${CASE_TYPE}"
        DeleteRegKey HKCU "Software\Classes\.qcase"
    ${EndIf}
    DeleteRegKey HKCU "Software\Classes\${CASE_TYPE}"
    !insertmacro AnnounceFileTypes

    ; Each file by name, and each folder only if it is then empty: a case may be saved anywhere.
    !include "${REMOVALS}"
    Delete "$INSTDIR\uninstall.exe"
    SetOutPath "$TEMP"
    RMDir "$INSTDIR"
    DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
