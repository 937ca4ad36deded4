export { fftfreq, fftshift, ifftshift, rfftfreq } from "./frequencies.ts";
export {
  fft,
  fft2,
  fftn,
  hfft,
  ifft,
  ifft2,
  ifftn,
  ihfft,
  irfft,
  irfft2,
  irfftn,
  rfft,
  rfft2,
  rfftn,
} from "./transforms.ts";
