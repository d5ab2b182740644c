@echo off
rem Adds this folder's Prognet to the Start menu, and has it open .prognet files, for this user.
rem With --remove, undoes that.
setlocal
set "PROGRAM=%~dp0prognet-window.exe"
set "SHORTCUT=%APPDATA%\Microsoft\Windows\Start Menu\Programs\Prognet.lnk"
set "CLASSES=HKCU\Software\Classes"

if "%~1"=="--remove" (
  reg delete "%CLASSES%\.prognet" /f >nul
  reg delete "%CLASSES%\Prognet.Project" /f >nul
  del "%SHORTCUT%"
  echo Prognet is out of the Start menu. You can now delete this folder.
  exit /b
)

reg add "%CLASSES%\.prognet" /ve /d Prognet.Project /f >nul
reg add "%CLASSES%\Prognet.Project" /ve /d "Prognet project" /f >nul
reg add "%CLASSES%\Prognet.Project\DefaultIcon" /ve /d "%PROGRAM%,0" /f >nul
powershell -NoProfile -Command "$q = [char]34; $null = New-Item -Force 'HKCU:\Software\Classes\Prognet.Project\shell\open\command' -Value ($q + $env:PROGRAM + $q + ' ' + $q + '%%1' + $q)"
powershell -NoProfile -Command "$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:SHORTCUT); $link.TargetPath = $env:PROGRAM; $link.Save()"
echo Prognet is in the Start menu. If you move this folder, run install.cmd again.
pause
